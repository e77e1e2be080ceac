#include "isa/x86/decode.h"

#include <utility>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

bool is_rip_relative(const ZydisDecodedInstruction& info) {
  return info.raw.disp.size == 32 && (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 &&
         info.raw.modrm.mod == 0 && info.raw.modrm.rm == 5;
}

bool is_far(const ZydisDecodedInstruction& info) {
  const bool through_memory =
      info.opcode == 0xff && (info.raw.modrm.reg == 3 || info.raw.modrm.reg == 5);
  return through_memory || info.opcode == 0xca || info.opcode == 0xcb;
}

void classify(const ZydisDecodedInstruction& info, Instruction& out) {
  const bool direct = info.raw.imm[0].is_relative != 0;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
      out.flow = direct ? Flow::Jump : Flow::IndirectJump;
      break;
    case ZYDIS_MNEMONIC_CALL:
      out.flow = direct ? Flow::Call : Flow::IndirectCall;
      break;
    case ZYDIS_MNEMONIC_RET:
      out.flow = Flow::Return;
      break;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
      out.flow = Flow::Trap;
      return;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSRET:
      out.flow = Flow::Return;
      out.role = Role::Immovable;
      return;
    case ZYDIS_MNEMONIC_XBEGIN:
      out.role = Role::Immovable;
      return;
    case ZYDIS_MNEMONIC_NOP:
      // Other encodings that decode as nop are hints with a meaning on some processors.
      if (info.opcode == 0x90 || info.opcode == 0x1f) out.role = Role::Padding;
      return;
    case ZYDIS_MNEMONIC_INT3:
      out.role = Role::Padding;
      return;
    case ZYDIS_MNEMONIC_ENDBR64:
      out.role = Role::LandingMark;
      return;
    case ZYDIS_MNEMONIC_LEA:
      if (is_rip_relative(info)) out.role = Role::TakesAddress;
      return;
    default:
      if (direct) {
        out.flow = Flow::ConditionalJump;
        out.condition = (info.opcode & 0xf0) == 0xe0 ? kCounterCondition : info.opcode & 0xf;
      }
      return;
  }
  if (is_far(info)) out.role = Role::Immovable;
}

}  // namespace

std::optional<Instruction> decode(support::Bytes code, uint64_t address) {
  ZydisDecodedInstruction info;
  if (!decode_minimal(code, info)) return std::nullopt;
  Instruction instruction{.address = address, .length = info.length};
  classify(info, instruction);

  int64_t from_end = 0;
  if (info.raw.imm[0].is_relative != 0) {
    from_end = info.raw.imm[0].value.s;
    instruction.field_offset = info.raw.imm[0].offset;
  } else if (is_rip_relative(info)) {
    from_end = info.raw.disp.value;
    instruction.field_offset = info.raw.disp.offset;
    if (info.address_width != 64) instruction.role = Role::Immovable;
  } else {
    return instruction;
  }
  if (!std::in_range<int32_t>(from_end + info.length)) return std::nullopt;
  instruction.is_relative = true;
  instruction.distance = static_cast<int32_t>(from_end + info.length);
  return instruction;
}

void find_possible_leas(support::Bytes code, size_t size, uint64_t address,
                        std::vector<uint64_t>& targets) {
  constexpr char kOpcode = '\x8d';
  constexpr size_t kLength = 6;  // from the opcode on
  const std::string_view searched = support::as_text(code).substr(0, size);
  for (size_t at = searched.find(kOpcode); at < searched.size() && at + kLength <= code.size();
       at = searched.find(kOpcode, at + 1)) {
    if ((code[at + 1] & 0xc7) == 5)
      targets.push_back(address + at + kLength + support::load<int32_t>(&code[at + 2]));
  }
}

}  // namespace temper::isa::x86
