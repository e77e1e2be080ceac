#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>
#include <vector>

#include "support/bytes.h"

namespace temper::profile {

// The end of a branch that lies in another binary, the kernel or unknown code.
constexpr uint64_t kOutside = UINT64_MAX;

// A taken branch of any kind: jump, call or return.
struct BranchCount {
  uint64_t from = 0;
  uint64_t to = 0;
  uint64_t count = 0;
  uint64_t mispredicts = 0;
};

// A straight run from the instruction at `first` through the one at `last`.
struct RangeCount {
  uint64_t first = 0;
  uint64_t last = 0;
  uint64_t count = 0;
};

struct SampleCount {
  uint64_t address = 0;
  uint64_t count = 0;
  // The sum of the samples' periods, in the event's own unit; `count` if none was recorded.
  uint64_t period = 0;
};

// When execution was first seen at `address`: 1 + nanoseconds since the recording's first sample.
// A function first ran at the least time among its addresses.
struct FirstRun {
  uint64_t address = 0;
  uint64_t time = 0;
};

// How the simulated predictor fared on the conditional branch at `address`.
struct PredictionCount {
  uint64_t address = 0;
  uint64_t executed = 0;
  uint64_t mispredicts = 0;
};

// The sampled address, then return addresses outwards. Each run of frames in other code is one
// kOutside.
struct StackCount {
  std::vector<uint64_t> frames;
  uint64_t count = 0;
  uint64_t period = 0;
};

// The best kind of counts at hand.
enum class Evidence : uint8_t { Samples, Traces, Exact };

// What the profiles say of one binary, by link-time address. Each list is sorted by address and
// has no two entries for the same addresses.
struct BinaryCounts {
  Evidence evidence = Evidence::Samples;
  std::vector<BranchCount> branches;
  std::vector<RangeCount> ranges;
  // Plain samples, which came with no branch stack.
  std::vector<SampleCount> samples;
  // The two addresses of each branch stack that lie in no range: newest target, oldest source.
  std::vector<SampleCount> loose_ends;
  std::vector<FirstRun> first_runs;
  // Whether the hardware said which branches it mispredicted. If not, `mispredicts` are all 0.
  bool has_mispredict_flags = false;
  // Only with ReadOptions::simulate_predictor, or from a stored profile.
  std::vector<PredictionCount> simulated;
  // Only with ReadOptions::call_stacks, for samples that have a call chain.
  std::vector<StackCount> stacks;
  // Code whose exact counts are partial or unknown.
  std::vector<support::AddressRange> partial;

  bool is_empty() const { return branches.empty() && ranges.empty() && samples.empty(); }
};

// Sorts each list and joins entries for the same addresses.
void normalize(BinaryCounts& counts);

// Both are normalized, and `into` stays so.
void add(BinaryCounts& into, BinaryCounts more);

// Passes every count through `new_count`.
void rescale(BinaryCounts& counts, absl::FunctionRef<uint64_t(uint64_t)> new_count);

// Gives each address a new one, or kOutside, which drops all but branches with another end.
void translate(BinaryCounts& counts, absl::FunctionRef<uint64_t(uint64_t)> new_address);

// Fail if the result does not fit.
uint64_t checked_sum(uint64_t a, uint64_t b);
uint64_t checked_product(uint64_t a, uint64_t b);

}  // namespace temper::profile
