#pragma once

#include <vector>

#include "profile/counted_function.h"

namespace temper::report {

struct Stretch {
  support::AddressRange code;
  uint64_t count = 0;
};

// A call may throw or exit, so the rest of its block can run less often than the start. Exact
// counts have ranges that end at such calls; with any others the block is one stretch.
std::vector<Stretch> stretches_of(const profile::BinaryCounts& counts,
                                  const profile::CountedFunction& function, cfg::BlockId block);

}  // namespace temper::report
