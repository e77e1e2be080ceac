#include "passes/block_order.h"

#include <algorithm>
#include <numeric>

#include "passes/ext_tsp.h"

namespace temper::passes {
namespace {

constexpr uint32_t kElsewhere = UINT32_MAX;
// Falling through saves a whole instruction where the jump has no condition.
constexpr float kConditionalValue = 1.0F;
constexpr float kUnconditionalValue = 1.05F;

void order_part(const Function& function, Part& part) {
  support::IdVector<BlockId, uint32_t> node_of(function.blocks.size(), kElsewhere);
  for (uint32_t node = 0; node < part.blocks.size(); ++node) node_of[part.blocks[node]] = node;

  std::vector<LayoutNode> nodes;
  std::vector<LayoutArc> arcs;
  for (const BlockId id : part.blocks) {
    const Block& block = function.blocks[id];
    const uint32_t size = block.body_size() + isa::x86::kShortJumpSize;
    nodes.push_back({size, static_cast<double>(block.count) * size});
    const float value = !block.next ? 0 : block.taken ? kConditionalValue : kUnconditionalValue;
    for_each_successor(block, [&](const Successor& successor) {
      const Target target = successor.target;
      if (successor.count == 0 || !target.is_block() || node_of[target.block] == kElsewhere) return;
      arcs.push_back(
          {node_of[id], node_of[target.block], static_cast<double>(successor.count), value});
    });
  }
  std::vector<uint32_t> unchanged(nodes.size());
  std::iota(unchanged.begin(), unchanged.end(), 0);
  const std::vector<uint32_t> order = ext_tsp_order(nodes, arcs);
  if (ext_tsp_score(nodes, arcs, order) <= ext_tsp_score(nodes, arcs, unchanged)) return;

  const std::vector<BlockId> before = part.blocks;
  std::ranges::transform(order, part.blocks.begin(), [&](uint32_t node) { return before[node]; });
}

}  // namespace

void split_cold_blocks(Function& function) {
  const BlockId entry = function.entry();
  if (std::ranges::all_of(function.blocks, [](const Block& block) { return block.count == 0; })) {
    for (Part& part : function.parts) part.is_hot = false;
    return;
  }
  std::vector<Part> parts;
  for (const Part& whole : function.parts) {
    Part hot;
    Part cold{.is_hot = false};
    for (const BlockId id : whole.blocks) {
      (id == entry || function.blocks[id].count != 0 ? hot : cold).blocks.push_back(id);
    }
    if (!hot.blocks.empty()) parts.push_back(std::move(hot));
    if (!cold.blocks.empty()) parts.push_back(std::move(cold));
  }
  function.parts = std::move(parts);
}

void order_blocks(Function& function) {
  for (Part& part : function.parts) {
    if (part.is_hot && part.blocks.size() > 2) order_part(function, part);
  }
}

}  // namespace temper::passes
