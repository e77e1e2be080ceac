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

}  // namespace

Encoded encode_push(Gpr gpr) { return with_register(0x50, gpr); }
Encoded encode_pop(Gpr gpr) { return with_register(0x58, gpr); }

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

bool may_call_tls_descriptor(support::Bytes call) {
  return call[0] == kIndirectOpcode && call[1] == 0x10;
}

bool may_use_high_registers(support::Bytes instruction) {
  for (const uint8_t byte : instruction) {
    switch (byte) {
      case 0x26:
      case 0x2e:
      case 0x36:
      case 0x3e:
      case 0x64:
      case 0x65:
      case 0x66:
      case 0x67:
      case 0xf0:
      case 0xf2:
      case 0xf3:
        continue;  // a legacy prefix
      case 0x62:
      case 0x8f:
      case 0xc4:
      case 0xc5:
      case 0xd5:
        return true;  // a prefix of the vector and later extensions
      default:
        return is_rex(byte) && (byte & (kRexBase | kRexIndex | kRexRegister)) != 0;
    }
  }
  return false;
}

}  // namespace temper::isa::x86
