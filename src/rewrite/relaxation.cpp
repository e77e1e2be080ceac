#include "rewrite/relaxation.h"

#include <utility>

#include "isa/x86/decode.h"

namespace temper::rewrite {
namespace {

namespace x86 = isa::x86;
using passes::BlockId;

// A chain of jumps that each push the next out of reach would take a round apiece.
constexpr unsigned kMostRounds = 32;

void lengthen(PlannedJump& jump) {
  jump.is_short = false;
  jump.size = jump.condition ? x86::kConditionalJumpSize : x86::kJumpSize;
}

void choose_jumps(const passes::Block& block, passes::Target following, Plan& plan, BlockId id) {
  PlannedBlock& planned = plan[id];
  const auto add = [&](passes::Target target, std::optional<uint8_t> condition) {
    PlannedJump& jump = planned.jumps[planned.jump_count++];
    jump = {target, condition, true, x86::kShortJumpSize};
    if (!target.is_block() || plan[target.block].part != planned.part) lengthen(jump);
    if (condition == x86::kCounterCondition) {
      jump = {target, condition, false,
              static_cast<uint8_t>(block.branch.length + x86::kCounterJumpExtra)};
    }
  };
  if (!block.next) return;
  passes::Successor onward = *block.next;
  if (block.taken) {
    passes::Successor taken = *block.taken;
    uint8_t condition = block.branch.condition;
    // If neither arm follows, the commoner one should take one jump and not two.
    const bool turn_round =
        taken.target == following || (onward.target != following && onward.count > taken.count);
    if (turn_round && condition != x86::kCounterCondition) {
      std::swap(taken, onward);
      condition = x86::opposite_condition(condition);
    }
    add(taken.target, condition);
  }
  if (onward.target != following) add(onward.target, std::nullopt);
}

void assign_offsets(const passes::Function& function, const passes::Part& part, Plan& plan) {
  uint32_t offset = 0;
  for (const BlockId id : part.blocks) {
    const passes::Block& block = function.blocks[id];
    const uint32_t padding = -offset & (block.alignment - 1);
    if (padding <= block.most_padding) offset += padding;
    plan[id].offset = offset;
    offset += plan[id].body_size;
    for (const PlannedJump& jump : plan[id].used_jumps()) offset += jump.size;
  }
}

bool lengthen_jumps(const passes::Part& part, bool all, Plan& plan) {
  bool changed = false;
  for (const BlockId id : part.blocks) {
    PlannedBlock& planned = plan[id];
    int64_t end = planned.offset + planned.body_size;
    for (PlannedJump& jump : std::span(planned.jumps).first(planned.jump_count)) {
      end += jump.size;
      if (!jump.is_short) continue;
      if (!all && std::in_range<int8_t>(plan[jump.target.block].offset - end)) continue;
      lengthen(jump);
      changed = true;
    }
  }
  return changed;
}

}  // namespace

Plan plan_jumps(const passes::Function& function) {
  Plan plan(function.blocks.size());
  for (size_t index = 0; index < function.parts.size(); ++index) {
    for (const BlockId id : function.parts[index].blocks) plan[id].part = index;
  }
  for (const passes::Part& part : function.parts) {
    for (size_t position = 0; position < part.blocks.size(); ++position) {
      const BlockId id = part.blocks[position];
      const bool is_last = position + 1 == part.blocks.size();
      const passes::Target following = is_last ? passes::Target{.address = UINT64_MAX}
                                               : passes::Target{part.blocks[position + 1]};
      plan[id].body_size = function.blocks[id].body_size();
      choose_jumps(function.blocks[id], following, plan, id);
    }
    // Jumps only ever grow, so this ends.
    unsigned round = 0;
    do {
      assign_offsets(function, part, plan);
    } while (lengthen_jumps(part, ++round >= kMostRounds, plan));
  }
  return plan;
}

}  // namespace temper::rewrite
