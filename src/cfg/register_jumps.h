#pragma once

#include <vector>

#include "cfg/graph.h"

namespace temper::cfg {

// The blocks that end with an indirect jump that could stay within the function. One through a
// fixed slot cannot: it is a tail call.
inline std::vector<BlockId> register_jumps(const Graph& graph) {
  std::vector<BlockId> jumping;
  for (const BlockId id : graph.blocks.ids()) {
    const isa::Instruction& last = graph.last_instruction(id);
    if (last.flow == isa::Flow::IndirectJump && !last.is_relative) jumping.push_back(id);
  }
  return jumping;
}

}  // namespace temper::cfg
