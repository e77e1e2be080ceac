#pragma once

#include "cfg/graph.h"

namespace temper::passes {

// How often each block and edge runs for one entry, guessed from the graph's shape alone.
struct Frequencies {
  support::IdVector<cfg::BlockId, float> blocks;
  support::IdVector<cfg::EdgeId, float> edges;
};

Frequencies guess_frequencies(const cfg::Graph& graph);

}  // namespace temper::passes
