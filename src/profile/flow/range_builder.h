#pragma once

#include <vector>

#include "profile/binary_counts.h"

namespace temper::profile {

// Turns the counts of stretches of code into straight runs over them. Only how many runs start and
// end at each place is known, so the newest are ended first.
class RangeBuilder {
 public:
  explicit RangeBuilder(std::vector<RangeCount>& ranges) : ranges_(ranges) {}

  // The instructions from `first` through `last` ran `count` times, and went straight on to the
  // next stretch that is added `onward` times. The count is raised to what those need.
  void add(uint64_t first, uint64_t last, uint64_t count, uint64_t onward);

 private:
  std::vector<RangeCount>& ranges_;
  std::vector<RangeCount> open_;
  uint64_t carried_ = 0;
};

}  // namespace temper::profile
