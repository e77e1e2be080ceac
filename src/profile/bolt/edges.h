#pragma once

#include <vector>

#include "cfg/graph.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// By EdgeId, those that fdata has no line for: edges to landing pads, and the step from a
// conditional jump to a jump that follows it, since to BOLT the two end a single block.
std::vector<bool> find_implied_edges(const cfg::Graph& graph);

// fdata lists edges that were not taken among its branches, and has no ranges and no returns. This
// turns such `counts` into those of traces that would give the same edges.
void edges_to_traces(const cfg::Program& program, BinaryCounts& counts);

}  // namespace temper::profile
