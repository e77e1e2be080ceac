#include "passes/plt_calls.h"

#include "isa/decode.h"

namespace temper::passes {
namespace {

// Nothing unless jumping through the slot is all that the stub does: mold's also set a register.
std::optional<uint64_t> slot_of_stub(const cfg::Program& program, uint64_t address) {
  const std::optional<cfg::FunctionId> id = program.function_starting_at(address);
  if (!id || program[*id].kind != cfg::FunctionKind::PltStub) return std::nullopt;
  const auto decode = [&](uint64_t at) {
    return isa::decode(program.arch(), program.binary().bytes_from(at), at);
  };
  std::optional<isa::Instruction> jump = decode(address);
  if (jump && jump->role == isa::Role::LandingMark) jump = decode(jump->end());
  if (!jump || jump->flow != isa::Flow::IndirectJump || !jump->is_relative) return std::nullopt;
  return jump->target();
}

}  // namespace

void skip_plt_stubs(Function& function) {
  for (Block& block : function.blocks) {
    if (block.count == 0) continue;
    for (Op& op : block.ops) {
      if (op.link != Link::Callee) continue;
      if (const auto slot = slot_of_stub(function.program, op.instruction.target())) {
        op = function.make_op(isa::x86::kCallThroughSlot, op.instruction.address, Link::Original,
                              *slot);
      }
    }
    if (block.taken || !block.next || block.next->target.is_block()) continue;
    if (const auto slot = slot_of_stub(function.program, block.next->target.address)) {
      block.ops.push_back(function.make_op(isa::x86::kJumpThroughSlot, block.branch.address,
                                           Link::Original, *slot));
      block.next.reset();
    }
  }
}

}  // namespace temper::passes
