#include "passes/alignment.h"

#include <algorithm>

namespace temper::passes {
namespace {

constexpr uint8_t kLineSize = 64;
constexpr uint8_t kFunctionAlignment = 16;
// The padding before a loop is run once for each entry, so the loop must go round this often.
constexpr uint64_t kLeastTrips = 4;

struct Loop {
  uint64_t repeats = 0;
  uint32_t size = 0;
};

// By position in the part: the hottest backward jump to each block.
std::vector<Loop> find_loops(const Function& function, const Part& part) {
  constexpr uint32_t kNotYet = UINT32_MAX;
  support::IdVector<BlockId, uint32_t> position_of(function.blocks.size(), kNotYet);
  std::vector<uint32_t> offsets{0};
  std::vector<Loop> loops(part.blocks.size());
  for (uint32_t position = 0; position < part.blocks.size(); ++position) {
    const Block& block = function.blocks[part.blocks[position]];
    position_of[part.blocks[position]] = position;
    offsets.push_back(offsets.back() + block.body_size() +
                      (block.taken ? isa::x86::kShortJumpSize : 0));
    if (!block.next) continue;
    for_each_successor(block, [&](const Successor& successor) {
      const uint32_t head =
          successor.target.is_block() ? position_of[successor.target.block] : kNotYet;
      if (head == kNotYet || successor.count <= loops[head].repeats) return;
      loops[head] = {successor.count, offsets.back() - offsets[head]};
    });
  }
  return loops;
}

void align_loops(Function& function, Part& part, uint64_t hot_count) {
  const std::vector<Loop> loops = find_loops(function, part);
  for (size_t position = 0; position < loops.size(); ++position) {
    Block& head = function.blocks[part.blocks[position]];
    const Loop& loop = loops[position];
    const uint64_t entries = head.count - std::min(head.count, loop.repeats);
    if (loop.repeats < hot_count || loop.repeats < entries * kLeastTrips) continue;
    // Pad exactly when the loop would otherwise touch one cache line more than it has to.
    head.alignment = kLineSize;
    head.most_padding = (std::max(loop.size, 1U) - 1) % kLineSize;
    part.alignment = kLineSize;
  }
}

}  // namespace

void align_hot_code(Function& function, uint64_t hot_count) {
  if (function.entry_count >= hot_count) function.parts.front().alignment = kFunctionAlignment;
  for (Part& part : function.parts) {
    if (part.is_hot) align_loops(function, part, hot_count);
  }
}

}  // namespace temper::passes
