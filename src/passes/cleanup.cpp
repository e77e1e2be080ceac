#include "passes/cleanup.h"

#include <algorithm>

namespace temper::passes {
namespace {

constexpr unsigned kLongestChainOfJumps = 8;  // also ends a loop of them

}  // namespace

void remove_padding(Function& function) {
  for (Block& block : function.blocks) {
    // One byte may be int3, or a nop that a debugger or tracer relies on.
    std::erase_if(block.ops, [](const Op& op) {
      return op.instruction.role == isa::Role::Padding && op.instruction.length > 1;
    });
  }
}

void thread_jumps(Function& function) {
  const auto skip_empty_blocks = [&](Successor& successor) {
    for (unsigned step = 0; step < kLongestChainOfJumps && successor.target.is_block(); ++step) {
      Block& empty = function.blocks[successor.target.block];
      if (!empty.ops.empty() || empty.taken || &*empty.next == &successor) return;
      empty.count -= std::min(empty.count, successor.count);
      empty.next->count = empty.count;
      successor.target = empty.next->target;
    }
  };
  for (Block& block : function.blocks) {
    if (block.taken) skip_empty_blocks(*block.taken);
    if (block.next) skip_empty_blocks(*block.next);
  }
}

void remove_unreachable_blocks(Function& function) {
  support::IdVector<BlockId, bool> reached(function.blocks.size());
  std::vector<BlockId> pending;
  const auto reach = [&](Target target) {
    if (!target.is_block() || reached[target.block]) return;
    reached[target.block] = true;
    pending.push_back(target.block);
  };
  reach({function.entry()});
  for (const BlockId id : function.graph.blocks.ids()) {
    if (function.graph.blocks[id].is_landing_pad) reach({id});
  }
  for (const Table& table : function.tables) std::ranges::for_each(table.entries, reach);
  while (!pending.empty()) {
    const Block& block = function.blocks[pending.back()];
    pending.pop_back();
    for_each_successor(block, [&](const Successor& successor) { reach(successor.target); });
    for (const Op& op : block.ops) {
      if (op.link == Link::Return) reach({static_cast<BlockId>(op.instruction.distance)});
    }
  }
  for (Part& part : function.parts)
    std::erase_if(part.blocks, [&](BlockId id) { return !reached[id]; });
  std::erase_if(function.parts, [](const Part& part) { return part.blocks.empty(); });
}

}  // namespace temper::passes
