#pragma once

#include <span>
#include <vector>

#include "profile/recording/address_space.h"

namespace temper::profile {

// A taken branch and the straight run after it. Counting both under one key takes one look-up for
// each entry of a branch stack in place of two.
struct Step {
  // The low bits of `detail` are the run's length or one of these, then come flags, then the count.
  static constexpr uint64_t kLengthMask = (1 << 20) - 1;
  static constexpr uint64_t kNewest = kLengthMask;      // the stack ends here
  static constexpr uint64_t kBroken = kLengthMask - 1;  // the next branch is not just ahead
  static constexpr uint64_t kMispredicted = 1 << 20;
  static constexpr uint64_t kOldest = 1 << 21;
  static constexpr uint64_t kOnce = 1 << 22;

  Location from = 0;
  Location to = 0;
  uint64_t detail = 0;
  uint64_t first_time = 0;

  uint64_t length() const { return detail & kLengthMask; }
  bool has_run() const { return length() < kBroken; }
  uint64_t count() const { return detail / kOnce; }
};

// Counts steps. Reading a recording is mostly this, and in a large program mostly cache misses. A
// slot here is half a cache line with no separate control byte, and a whole stack's slots are
// fetched ahead at once.
class StepTable {
 public:
  // Steps must come in time order, each with a count of one.
  void add(std::span<const Step> steps);
  // In no particular order. Leaves the table empty.
  std::vector<Step> take();

 private:
  size_t home_of(const Step& step) const;
  void insert(const Step& step, size_t home);
  void grow();

  std::vector<Step> slots_;
  size_t used_ = 0;
  unsigned shift_ = 0;
};

}  // namespace temper::profile
