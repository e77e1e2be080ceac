#include "isa/x86/probes.h"

namespace temper::isa::x86 {

Encoded encode_push_target(const Instruction& branch, support::Bytes code, uint16_t stack_shift) {
  Encoded push = encoded_from(branch, code);
  const Place operand = effects_of(branch, code).first;
  if (stack_shift != 0 && operand.is_memory() && operand.memory.base == Gpr::Rsp) {
    push = widen_displacement(code);
    support::store<int32_t>(&push.data[push.field_offset],
                            operand.memory.displacement + stack_shift);
  }
  return with_verb(push, IndirectVerb::Push);
}

bool is_system_call(support::Bytes instruction) {
  return instruction.size() == 2 && instruction[0] == 0x0f && instruction[1] == 0x05;
}

}  // namespace temper::isa::x86
