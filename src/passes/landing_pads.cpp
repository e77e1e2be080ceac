#include "passes/landing_pads.h"

#include <algorithm>

namespace temper::passes {

void keep_landing_pads_off_starts(Function& function) {
  constexpr isa::x86::Encoded kNop{{0x90}, 1};
  const cfg::Graph& graph = function.graph;
  const auto is_pad = [&](BlockId id) {
    return id < graph.blocks.next_id() && graph.blocks[id].is_landing_pad;
  };
  for (Part& part : function.parts) {
    const auto decisive = std::ranges::find_if(
        part.blocks, [&](BlockId id) { return is_pad(id) || !function.blocks[id].ops.empty(); });
    if (decisive == part.blocks.end() || !is_pad(*decisive)) continue;
    const BlockId first = part.blocks.front();
    const uint64_t origin = function.blocks[first].origin();
    Block before{.ops = {function.make_op(kNop, origin)},
                 .branch = isa::Instruction{.address = origin},
                 .next = Successor{{first}},
                 .region = function.blocks[first].region,
                 .guest = function.blocks[first].guest};
    part.blocks.insert(part.blocks.begin(), function.blocks.add(std::move(before)));
  }
}

}  // namespace temper::passes
