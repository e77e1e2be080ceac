#pragma once

#include "cfg/program.h"
#include "profile/rewritten/executed.h"

namespace temper::profile {

// The branches and ranges that the same traces would have had in `original`.
BinaryCounts retrace(const RewrittenBinary& rewritten, const cfg::Program& original,
                     const BinaryCounts& counts);

}  // namespace temper::profile
