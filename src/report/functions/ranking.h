#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "cfg/program.h"
#include "profile/counted_function.h"

namespace temper::report {

// What a count says about whether code ran. Sampling misses code, so only exact counts show that
// something never did.
enum class Status : uint8_t { Ran, NeverRun, NoCounts };

// "ran", "never run", "no counts".
std::string_view describe(Status status);

struct FunctionHeat {
  cfg::FunctionId id{};
  // Null for a function with no counts.
  const profile::CountedFunction* counted = nullptr;
  uint64_t count = 0;        // of entries
  uint64_t temperature = 0;  // the sum of its blocks' counts
  uint64_t instructions = 0;
  // The share of the global temperature in the functions ahead of it; 1 with no counts.
  double percentile = 1;
  bool is_hot = false;
  // Every run of its code was counted.
  bool is_exact = false;
  // The profile is exact, but not here.
  bool is_partial = false;

  // For the function itself, or for a block of it that has `block_count`.
  Status status() const { return counted != nullptr ? Status::Ran : status_of(0); }
  Status status_of(uint64_t block_count) const {
    if (block_count != 0) return Status::Ran;
    return is_exact ? Status::NeverRun : Status::NoCounts;
  }
};

constexpr double kDefaultHotCutoff = 0.05;

struct Ranking {
  // Every function, hottest first. Those with no counts come last, in address order.
  std::vector<FunctionHeat> functions;
  size_t counted_size = 0;
  uint64_t global_temperature = 0;
  double hot_cutoff = 0;

  std::span<const FunctionHeat> with_counts() const {
    return std::span(functions).first(counted_size);
  }
};

// A function is hot if its percentile is below `hot_cutoff`. The result points into `counted`.
Ranking rank_functions(const cfg::Program& program, const profile::BinaryCounts& counts,
                       std::span<const profile::CountedFunction> counted, double hot_cutoff);

// The functions called `name`, hottest first: by any of their symbols, else by an address inside
// them, else by a demangled name with or without its parameters. Fails if there are none.
std::vector<FunctionHeat> find_functions(const cfg::Program& program, const Ranking& ranking,
                                         std::string_view name);

}  // namespace temper::report
