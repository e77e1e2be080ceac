#include "profile/flow/range_builder.h"

#include <algorithm>

namespace temper::profile {

void RangeBuilder::add(uint64_t first, uint64_t last, uint64_t count, uint64_t onward) {
  count = std::max({count, onward, carried_});
  if (count > carried_) open_.push_back({first, 0, count - carried_});
  carried_ = onward;
  for (uint64_t ending = count - onward; ending != 0;) {
    RangeCount& newest = open_.back();
    const uint64_t part = std::min(ending, newest.count);
    if (newest.first <= last) ranges_.push_back({newest.first, last, part});
    ending -= part;
    newest.count -= part;
    if (newest.count == 0) open_.pop_back();
  }
}

}  // namespace temper::profile
