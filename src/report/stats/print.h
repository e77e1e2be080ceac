#pragma once

#include <optional>
#include <string>

#include "report/json_writer.h"
#include "report/stats/statistics.h"

namespace temper::report {

// What `temper stats` was asked for.
struct StatsListing {
  Counters total;
  std::vector<Counter> sort_keys;  // empty if no functions are listed
  std::vector<FunctionCounters> functions;
  std::optional<std::vector<OpcodeCount>> opcodes;
  // Multiplies every count shown.
  uint64_t scale = 1;
};

// In the line formats of llvm-bolt.
std::string stats_text(const cfg::Program& program, const StatsListing& listing);
std::string stats_json(const cfg::Program& program, const StatsListing& listing);

// The counters before and after `step`, such as "all optimizations".
std::string predicted_change_text(isa::Arch arch, std::string_view step, const Counters& before,
                                  const Counters& after);

// An object with all the counters, by their printed names.
void write_counters(JsonWriter& json, const Counters& counters, uint64_t scale = 1);

}  // namespace temper::report
