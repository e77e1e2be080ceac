#include "isa/x86/probes.h"

#include <algorithm>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {

Encoded encode_push_target(const Instruction& branch, support::Bytes code, uint16_t stack_shift) {
  Encoded push{.length = branch.length, .field_offset = branch.field_offset};
  std::ranges::copy(code.first(branch.length), push.data.begin());
  const Place operand = effects_of(branch, code).first;
  if (stack_shift != 0 && operand.is_memory() && operand.memory.base == Gpr::Rsp) {
    push = widen_displacement(code);
    support::store<int32_t>(&push.data[push.field_offset],
                            operand.memory.displacement + stack_shift);
    push.flow = Flow::Next;
  }
  // Call, jump and push share an opcode, and differ in three bits of the byte after it.
  constexpr uint8_t kExtensionBits = 7 << 3;
  constexpr uint8_t kPushExtension = 6 << 3;
  constexpr uint8_t kBoundsPrefix = 0xf2;
  constexpr uint8_t kHarmlessPrefix = 0x3e;
  ZydisDecodedInstruction info;
  decode_minimal(push.bytes(), info);
  uint8_t& modrm = push.data[info.raw.modrm.offset];
  modrm = (modrm & ~kExtensionBits) | kPushExtension;
  std::replace(push.data.data(), &modrm, kBoundsPrefix, kHarmlessPrefix);
  return push;
}

bool is_system_call(support::Bytes instruction) {
  return instruction.size() == 2 && instruction[0] == 0x0f && instruction[1] == 0x05;
}

}  // namespace temper::isa::x86
