#pragma once

#include "cfg/program.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// Which functions the exact counts cover only in part, or not at all.
support::IdVector<cfg::FunctionId, bool> find_partial(const cfg::Program& program,
                                                      const BinaryCounts& counts);

}  // namespace temper::profile
