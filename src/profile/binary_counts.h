#pragma once

#include <cstdint>
#include <vector>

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
};

}  // namespace temper::profile
