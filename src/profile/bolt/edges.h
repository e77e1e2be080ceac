#pragma once

#include "cfg/program.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// fdata lists edges that were not taken among its branches, and has no ranges and no returns. This
// turns such `counts` into those of traces that would give the same edges.
void edges_to_traces(const cfg::Program& program, BinaryCounts& counts);

}  // namespace temper::profile
