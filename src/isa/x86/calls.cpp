#include "isa/x86/calls.h"

#include <algorithm>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

constexpr uint8_t kIndirectOpcode = 0xff;
constexpr uint8_t kRegisterField = 7 << 3;
constexpr uint8_t kRex = 0x40;
constexpr uint8_t kRexBase = 1;
constexpr uint8_t kRexIndex = 2;
constexpr uint8_t kRexRegister = 4;
constexpr uint8_t kRexWide = 8;

bool is_rex(uint8_t byte) { return (byte & 0xf0) == kRex; }

Encoded with_register(uint8_t opcode, Gpr gpr) {
  const auto last = static_cast<uint8_t>(opcode | (static_cast<uint8_t>(gpr) & 7));
  return gpr >= Gpr::R8 ? Encoded{{kRex | kRexBase, last}, 2} : Encoded{{last}, 1};
}

Encoded on_stack(uint8_t opcode, Gpr gpr, int8_t offset) {
  const auto rex = static_cast<uint8_t>(kRex | kRexWide | (gpr >= Gpr::R8 ? kRexRegister : 0));
  const auto modrm = static_cast<uint8_t>(0x44 | (static_cast<uint8_t>(gpr) & 7) << 3);
  return {{rex, opcode, modrm, 0x24, static_cast<uint8_t>(offset)}, 5};
}

}  // namespace

Encoded encode_push(Gpr gpr) { return with_register(0x50, gpr); }
Encoded encode_pop(Gpr gpr) {
  const Encoded pop = with_register(0x58, gpr);
  return pop.length == 1 ? Encoded{{kRex | kRexWide, pop.data[0]}, 2} : pop;
}
Encoded encode_save(Gpr gpr, int8_t offset) { return on_stack(0x89, gpr, offset); }
Encoded encode_restore(Gpr gpr, int8_t offset) { return on_stack(0x8b, gpr, offset); }

Encoded encoded_from(const Instruction& instruction, support::Bytes code) {
  Encoded encoded{{}, instruction.length, instruction.flow, instruction.field_offset};
  std::ranges::copy(code.first(instruction.length), encoded.data.begin());
  return encoded;
}

Encoded with_verb(const Encoded& branch, IndirectVerb verb) {
  constexpr uint8_t kBoundsPrefix = 0xf2;
  constexpr uint8_t kHarmlessPrefix = 0x3e;
  Encoded result = branch;
  result.flow = verb == IndirectVerb::Call ? Flow::IndirectCall : Flow::Next;
  ZydisDecodedInstruction info;
  decode_minimal(result.bytes(), info);
  uint8_t& modrm = result.data[info.raw.modrm.offset];
  modrm = (modrm & ~kRegisterField) | static_cast<uint8_t>(verb) << 3;
  if (verb == IndirectVerb::Push) {
    std::replace(result.data.data(), &modrm, kBoundsPrefix, kHarmlessPrefix);
  }
  return result;
}

bool can_compare_target(const Instruction& call, support::Bytes code) {
  return !call.is_relative && code[is_rex(code[0]) ? 1 : 0] == kIndirectOpcode;
}

Encoded encode_compare_target(support::Bytes call, Gpr gpr) {
  constexpr uint8_t kCompare = 0x39;
  const bool has_rex = is_rex(call[0]);
  const auto rex = static_cast<uint8_t>(kRex | kRexWide | (gpr >= Gpr::R8 ? kRexRegister : 0) |
                                        (has_rex ? call[0] & (kRexBase | kRexIndex) : 0));
  const support::Bytes operand = call.subspan(has_rex ? 2 : 1);
  Encoded compare{{rex, kCompare}, static_cast<uint8_t>(operand.size() + 2)};
  std::ranges::copy(operand, compare.data.begin() + 2);
  compare.data[2] = (operand[0] & ~kRegisterField) | (static_cast<uint8_t>(gpr) & 7) << 3;
  return compare;
}

}  // namespace temper::isa::x86
