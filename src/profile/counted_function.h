#pragma once

#include <vector>

#include "cfg/graph.h"
#include "profile/binary_counts.h"
#include "support/ids.h"

namespace temper::profile {

// Control leaving the function at `site` by a call or a tail call, direct or indirect.
struct CallCount {
  uint64_t site = 0;
  uint64_t target = 0;  // kOutside if in another binary or unknown
  uint64_t count = 0;
};

// A function's graph with consistent counts: what enters a block leaves it.
struct CountedFunction {
  cfg::Graph graph;
  uint64_t entry_count = 0;
  support::IdVector<cfg::BlockId, uint64_t> block_counts;
  support::IdVector<cfg::EdgeId, uint64_t> edge_counts;
  // Sorted by site, then target.
  std::vector<CallCount> calls;
  // Of the branch that ends each block, on the scale of block_counts: the hardware's if
  // BinaryCounts::has_mispredict_flags, else simulated ones. Empty if there are neither.
  support::IdVector<cfg::BlockId, uint64_t> mispredicts;
  // See FirstRun; 0 if unknown.
  uint64_t first_run = 0;
  // The exact counts were partial here, so the rest were inferred.
  bool is_partial = false;
};

inline double executed_instructions(const CountedFunction& function) {
  double sum = 0;
  for (const cfg::BlockId id : function.graph.blocks.ids()) {
    sum += static_cast<double>(function.block_counts[id]) *
           function.graph.blocks[id].instruction_count;
  }
  return sum;
}

// The functions that have counts, in address order. Fragments are counted with their parents.
std::vector<CountedFunction> count_functions(const cfg::Program& program,
                                             const BinaryCounts& counts);

}  // namespace temper::profile
