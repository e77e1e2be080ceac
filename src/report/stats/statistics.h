#pragma once

#include <span>
#include <string>
#include <vector>

#include "report/stats/counters.h"

namespace temper::report {

struct FunctionCounters {
  cfg::FunctionId function{};
  Counters counters;
};

struct Statistics {
  Counters total;
  // Those that add to the total, in address order.
  std::vector<FunctionCounters> functions;
  // Functions with counts whose code is not understood.
  size_t functions_left_out = 0;
};

Statistics compute_statistics(const cfg::Program& program,
                              std::span<const profile::CountedFunction> functions);

// Reads keys such as "taken-branches,PLT-calls", or "all".
std::vector<Counter> parse_sort_keys(std::string_view list, isa::Arch arch);

// The first `limit` functions by `keys`, each of which breaks the ties of those before it.
std::vector<FunctionCounters> top_functions(std::vector<FunctionCounters> functions,
                                            std::span<const Counter> keys, bool ascending,
                                            size_t limit);

struct OpcodeSite {
  uint64_t count = 0;
  uint64_t address = 0;
  uint64_t block_address = 0;
};

struct OpcodeCount {
  std::string mnemonic;
  uint64_t count = 0;
  std::vector<OpcodeSite> sites;  // hottest first
};

// Most executed first, each with its `site_count` hottest instructions.
std::vector<OpcodeCount> opcode_histogram(const cfg::Program& program,
                                          std::span<const profile::CountedFunction> functions,
                                          size_t site_count);

}  // namespace temper::report
