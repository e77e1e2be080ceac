#pragma once

#include <vector>

#include "cfg/graph.h"
#include "profile/binary_counts.h"
#include "support/parallel.h"

namespace temper::profile {

// In address order.
std::vector<cfg::FunctionId> functions_with_counts(const cfg::Program& program,
                                                   const BinaryCounts& counts);

// Given each function's Graph::regions, which of them are a fragment of one of the others.
std::vector<bool> find_adopted(const std::vector<std::vector<cfg::FunctionId>>& regions);

// Builds the graph of each function and passes it to `use`, from any thread. The results are in
// order, less those of fragments that another graph covers and of functions with no blocks.
template <class Use>
auto map_graphs(const cfg::Program& program, const std::vector<cfg::FunctionId>& functions,
                const Use& use) {
  std::vector<std::vector<cfg::FunctionId>> regions(functions.size());
  std::vector<std::invoke_result_t<Use, cfg::Graph>> results(functions.size());
  support::parallel_for(functions.size(), [&](size_t index) {
    cfg::Graph graph = cfg::build_graph(program, functions[index]);
    if (graph.blocks.empty()) return;
    regions[index] = graph.regions;
    results[index] = use(std::move(graph));
  });
  const std::vector<bool> is_adopted = find_adopted(regions);
  size_t kept = 0;
  for (size_t index = 0; index < results.size(); ++index) {
    if (!regions[index].empty() && !is_adopted[index]) std::swap(results[kept++], results[index]);
  }
  results.resize(kept);
  return results;
}

}  // namespace temper::profile
