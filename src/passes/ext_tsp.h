#pragma once

#include "passes/chains.h"

namespace temper::passes {

// Orders blocks by the extended travelling-salesman model of Newell and Pupyrev ("Improved Basic
// Block Reordering", 2020): a fall-through scores in full, and a short jump a little. Node 0 stays
// first.
std::vector<uint32_t> ext_tsp_order(std::span<const LayoutNode> nodes,
                                    std::span<const LayoutArc> arcs);

double ext_tsp_score(std::span<const LayoutNode> nodes, std::span<const LayoutArc> arcs,
                     std::span<const uint32_t> order);

}  // namespace temper::passes
