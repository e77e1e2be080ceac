#include "passes/calls/promotion.h"

#include <algorithm>

#include "isa/x86/calls.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;

// The call overwrites this word in any case.
constexpr int8_t kSlot = -x86::kPushSize;

void promote(Function& function, BlockId id, size_t position, const CallPlan::Promoted& planned) {
  const auto& [usual, scratch] = planned;
  const BlockId after = function.split(id, position + 1);
  const Op call = function.blocks[id].ops.back();
  const uint64_t total = function.blocks[id].count;
  const auto add_arm = [&](const Op& op, uint64_t count, bool restores) {
    std::vector<Op> ops;
    if (restores)
      ops.push_back(function.make_op(x86::encode_restore(scratch.gpr, kSlot), usual.site));
    ops.push_back(op);
    return Successor{{function.add_block({.ops = std::move(ops),
                                          .branch = isa::Instruction{.address = usual.site},
                                          .next = Successor{{after}, count},
                                          .count = count,
                                          .region = function.blocks[id].region})},
                     count};
  };
  const Successor direct =
      add_arm(function.make_op(x86::kCall, usual.site, Link::Callee, usual.target),
              std::min(usual.count, total), !scratch.is_spare);
  const Successor other = add_arm(call, total - direct.count, true);

  const x86::Encoded compare = x86::encode_compare_target(function.bytes_of(call), scratch.gpr);
  Block& test = function.blocks[id];
  test.ops.back() = function.make_op(x86::encode_save(scratch.gpr, kSlot), usual.site);
  test.ops.push_back(function.make_op(x86::encode_load_address(scratch.gpr), usual.site,
                                      Link::Address, usual.target));
  test.ops.push_back(function.make_op(compare, usual.site));
  test.branch = isa::Instruction{
      .address = usual.site, .flow = isa::Flow::ConditionalJump, .condition = x86::kNotEqual};
  test.taken = other;
  test.next = direct;
}

}  // namespace

void promote_indirect_calls(Function& function, const CallPlan& plan) {
  for (const BlockId id : function.blocks.ids()) {
    // From the end, so that what is split off has been seen.
    for (size_t position = function.blocks[id].ops.size(); position-- != 0;) {
      const isa::Instruction& instruction = function.blocks[id].ops[position].instruction;
      if (instruction.flow != isa::Flow::IndirectCall) continue;
      const auto planned = plan.promoted.find(instruction.address);
      if (planned != plan.promoted.end()) promote(function, id, position, planned->second);
    }
  }
}

}  // namespace temper::passes
