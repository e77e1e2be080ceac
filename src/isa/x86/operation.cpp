// An instruction classed as Compute is later run as it is, inside temper. So the class is granted
// only when every operand, hidden ones included, is an ordinary register or one explicit memory
// operand of known size.

#include "isa/x86/operation.h"

#include <algorithm>
#include <tuple>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

constexpr int kLargestOperand = 64;

Gpr gpr_of(ZydisRegister reg) {
  if (reg < ZYDIS_REGISTER_AL || reg > ZYDIS_REGISTER_R15) return Gpr::None;
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  return static_cast<Gpr>(whole - ZYDIS_REGISTER_RAX);
}

bool is_ordinary_state(ZydisRegister reg) {
  // Zydis lists general, x87, MMX and vector registers in a row.
  return (reg >= ZYDIS_REGISTER_AL && reg <= ZYDIS_REGISTER_ZMM31) ||
         (reg >= ZYDIS_REGISTER_FLAGS && reg <= ZYDIS_REGISTER_RFLAGS) ||
         (reg >= ZYDIS_REGISTER_K0 && reg <= ZYDIS_REGISTER_K7) || reg == ZYDIS_REGISTER_MXCSR;
}

SegmentBase segment_of(ZydisRegister reg) {
  if (reg == ZYDIS_REGISTER_FS) return SegmentBase::Fs;
  return reg == ZYDIS_REGISTER_GS ? SegmentBase::Gs : SegmentBase::None;
}

void set_memory(const FullInstruction& full, const ZydisDecodedOperand& operand, uint64_t end,
                Operation& out) {
  const ZydisDecodedOperandMem& mem = operand.mem;
  const bool is_relative = mem.base == ZYDIS_REGISTER_RIP || mem.base == ZYDIS_REGISTER_EIP;
  out.operand = OperandKind::Memory;
  out.size = operand.size / 8;
  out.memory = {
      .displacement = static_cast<int64_t>(mem.disp.value + (is_relative ? end : 0)),
      .base = gpr_of(mem.base),
      .index = gpr_of(mem.index),
      .scale = std::max<uint8_t>(mem.scale, 1),
      .segment = mem.type == ZYDIS_MEMOP_TYPE_AGEN ? SegmentBase::None : segment_of(mem.segment),
      .wraps_at_32_bits = full.info.address_width == 32};
}

// Copies the instruction with [rax] in place of its memory operand.
void rebase(const ZydisDecodedInstruction& info, support::Bytes code, Operation& out) {
  const auto append = [&](int byte) { out.bytes[out.byte_count++] = byte; };
  for (const uint8_t prefix : code.first(info.raw.prefix_count)) {
    // The address arrives finished, and memory that nobody shares needs no lock.
    if (prefix == 0x64 || prefix == 0x65 || prefix == 0x67 || prefix == 0xf0) continue;
    append((prefix & 0xf0) == 0x40 ? prefix & ~3 : prefix);  // REX.X and REX.B
  }
  const size_t opening = out.byte_count;
  for (size_t at = info.raw.prefix_count; at < info.raw.modrm.offset; ++at) append(code[at]);
  // Three-byte VEX, XOP and EVEX hold the same two bits, inverted.
  if (info.encoding >= ZYDIS_INSTRUCTION_ENCODING_XOP && out.bytes[opening] != 0xc5) {
    out.bytes[opening + 1] |= 0x60;
  }
  out.modrm = out.byte_count;
  append(info.raw.modrm.reg << 3);
  const size_t address_size =
      1 + ((info.attributes & ZYDIS_ATTRIB_HAS_SIB) != 0 ? 1 : 0) + info.raw.disp.size / 8;
  for (size_t at = info.raw.modrm.offset + address_size; at < info.length; ++at) append(code[at]);
}

bool reaches_outside_operands(const ZydisDecodedInstruction& info) {
  switch (info.meta.category) {
    case ZYDIS_CATEGORY_AMX_TILE:
    case ZYDIS_CATEGORY_CET:
    case ZYDIS_CATEGORY_CLZERO:
    case ZYDIS_CATEGORY_ENQCMD:
    case ZYDIS_CATEGORY_HRESET:
    case ZYDIS_CATEGORY_INTERRUPT:
    case ZYDIS_CATEGORY_IO:
    case ZYDIS_CATEGORY_KEYLOCKER:
    case ZYDIS_CATEGORY_KEYLOCKER_WIDE:
    case ZYDIS_CATEGORY_MOVDIR:
    case ZYDIS_CATEGORY_MPX:
    case ZYDIS_CATEGORY_PADLOCK:
    case ZYDIS_CATEGORY_PCONFIG:
    case ZYDIS_CATEGORY_PKU:
    case ZYDIS_CATEGORY_PT:
    case ZYDIS_CATEGORY_RDPID:
    case ZYDIS_CATEGORY_RDPRU:
    case ZYDIS_CATEGORY_RDRAND:
    case ZYDIS_CATEGORY_RDSEED:
    case ZYDIS_CATEGORY_RDWRFSGS:
    case ZYDIS_CATEGORY_SGX:
    case ZYDIS_CATEGORY_SYSTEM:
    case ZYDIS_CATEGORY_TSX_LDTRK:
    case ZYDIS_CATEGORY_UINTR:
    case ZYDIS_CATEGORY_VTX:
    case ZYDIS_CATEGORY_WAITPKG:
    case ZYDIS_CATEGORY_XSAVE:
    case ZYDIS_CATEGORY_XSAVEOPT:
      return true;
    default:
      // After a pause, what happens next is up to another thread.
      return info.mnemonic == ZYDIS_MNEMONIC_PAUSE || info.meta.isa_ext == ZYDIS_ISA_EXT_RTM ||
             info.meta.isa_set == ZYDIS_ISA_SET_AMD ||
             info.meta.isa_ext == ZYDIS_ISA_EXT_MONITORX ||
             info.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
             (info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) != 0;
  }
}

// In `bt [memory], register` and its kin, the register selects a bit anywhere in memory.
bool indexes_bit_string(const FullInstruction& full) {
  const ZydisMnemonic name = full.info.mnemonic;
  return (name == ZYDIS_MNEMONIC_BT || name == ZYDIS_MNEMONIC_BTS || name == ZYDIS_MNEMONIC_BTR ||
          name == ZYDIS_MNEMONIC_BTC) &&
         full.operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY &&
         full.operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

OperationKind lower_computation(const FullInstruction& full, support::Bytes code, uint64_t end,
                                Operation& out) {
  const ZydisDecodedInstruction& info = full.info;
  // The thread will read the clock a moment later than we do, and nearly always act the same.
  const bool reads_time =
      info.mnemonic == ZYDIS_MNEMONIC_RDTSC || info.mnemonic == ZYDIS_MNEMONIC_RDTSCP;
  if (reaches_outside_operands(info) && !reads_time) return OperationKind::Unsupported;
  if (indexes_bit_string(full)) {
    set_memory(full, full.operands[0], end, out);
    out.gpr = gpr_of(full.operands[1].reg.value);
    return OperationKind::TestBit;
  }
  const bool is_lea = info.mnemonic == ZYDIS_MNEMONIC_LEA;
  for (const ZydisDecodedOperand& operand : std::span(full.operands).first(info.operand_count)) {
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      if (!is_ordinary_state(operand.reg.value)) return OperationKind::Unsupported;
      out.registers |= bit_of(gpr_of(operand.reg.value));
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const bool is_plain = operand.mem.type == ZYDIS_MEMOP_TYPE_MEM && operand.size != 0 &&
                            operand.size <= 8 * kLargestOperand &&
                            operand.encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM;
      if (!is_plain && !is_lea) return OperationKind::Unsupported;
      set_memory(full, operand, end, out);
    }
  }
  if (is_lea && info.operand_width >= 32) {
    out.gpr = gpr_of(full.operands[0].reg.value);
    out.memory.wraps_at_32_bits |= info.operand_width == 32;
    return OperationKind::Address;
  }
  if (is_lea) return OperationKind::Unsupported;
  if (out.operand == OperandKind::Memory) {
    rebase(info, code, out);
  } else {
    std::ranges::copy(code.first(info.length), out.bytes.begin());
    out.byte_count = info.length;
  }
  return OperationKind::Compute;
}

// For the stack and branch instructions, in their 64-bit forms.
OperationKind lower_transfer(OperationKind kind, const FullInstruction& full, uint64_t end,
                             Operation& out) {
  if (full.info.operand_width != 64 || full.info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
    return OperationKind::Unsupported;
  }
  if (full.info.operand_count_visible == 0) return kind;
  const ZydisDecodedOperand& operand = full.operands[0];
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    set_memory(full, operand, end, out);
  } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    out.operand = OperandKind::Register;
    out.gpr = gpr_of(operand.reg.value);
    if (out.gpr == Gpr::None) return OperationKind::Unsupported;
  } else {
    out.operand = OperandKind::Constant;
    out.constant = static_cast<int64_t>(operand.imm.value.u + (operand.imm.is_relative ? end : 0));
  }
  return kind;
}

OperationKind lower_string(const ZydisDecodedInstruction& info, Operation& out) {
  constexpr uint64_t kSegments = ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS;
  if (info.address_width != 64 || (info.attributes & kSegments) != 0) {
    return OperationKind::Unsupported;
  }
  out.size = (info.opcode & 1) == 0 ? 1 : info.operand_width / 8;
  if ((info.attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE)) != 0) {
    out.repeat = Repeat::WhileEqual;
  } else if ((info.attributes & ZYDIS_ATTRIB_HAS_REPNE) != 0) {
    out.repeat = Repeat::WhileUnequal;
  }
  switch (info.opcode & ~1) {
    case 0xa4:
      return OperationKind::MoveString;
    case 0xa6:
      return OperationKind::CompareStrings;
    case 0xaa:
      return OperationKind::StoreString;
    case 0xac:
      return OperationKind::LoadString;
    case 0xae:
      return OperationKind::ScanString;
    default:
      return OperationKind::Unsupported;
  }
}

// AVX2 has "data, memory, mask"; AVX-512 has "data, mask, memory", or the reverse to scatter.
OperationKind lower_vector_access(const FullInstruction& full, Operation& out) {
  const auto& [first, second, third] =
      std::tie(full.operands[0], full.operands[1], full.operands[2]);
  if (full.info.operand_count_visible != 3 ||
      full.info.encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX) {
    return OperationKind::Unsupported;
  }
  const bool scatters = first.type == ZYDIS_OPERAND_TYPE_MEMORY;
  const bool is_evex = full.info.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;
  const ZydisDecodedOperand& memory = scatters ? first : is_evex ? third : second;
  const auto number = [](ZydisRegister reg) {
    return static_cast<uint8_t>(ZydisRegisterGetId(reg));
  };
  set_memory(full, memory, 0, out);
  const uint8_t index_size = (full.info.opcode & 1) != 0 ? 8 : 4;
  out.vector = {.data = number((scatters ? third : first).reg.value),
                .indices = number(memory.mem.index),
                .index_size = index_size,
                .mask = number((is_evex ? second : third).reg.value),
                .has_mask_register = is_evex,
                .elements = static_cast<uint8_t>(full.info.avx.vector_length / 8 /
                                                 std::max(index_size, out.size))};
  return scatters ? OperationKind::Scatter : OperationKind::Gather;
}

OperationKind lower_conditional(const FullInstruction& full, uint64_t end, Operation& out) {
  const ZydisDecodedInstruction& info = full.info;
  if (info.meta.isa_ext == ZYDIS_ISA_EXT_RTM) return OperationKind::Unsupported;
  if ((info.opcode & 0xf0) != 0xe0) {
    return lower_transfer(OperationKind::ConditionalJump, full, end, out);
  }
  if (info.address_width != 64) return OperationKind::Unsupported;
  return lower_transfer(OperationKind::CounterJump, full, end, out);
}

OperationKind lower_any(const FullInstruction& full, support::Bytes code, uint64_t end,
                        Operation& out) {
  switch (full.info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
      return lower_transfer(OperationKind::Push, full, end, out);
    case ZYDIS_MNEMONIC_POP:
      return lower_transfer(OperationKind::Pop, full, end, out);
    case ZYDIS_MNEMONIC_LEAVE:
      return lower_transfer(OperationKind::Leave, full, end, out);
    case ZYDIS_MNEMONIC_JMP:
      return lower_transfer(OperationKind::Jump, full, end, out);
    case ZYDIS_MNEMONIC_CALL:
      return lower_transfer(OperationKind::Call, full, end, out);
    case ZYDIS_MNEMONIC_RET:
      return lower_transfer(OperationKind::Return, full, end, out);
    case ZYDIS_MNEMONIC_SYSCALL:
      return OperationKind::SystemCall;
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_RDSSPQ:  // changes nothing unless shadow stacks are on
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
      return OperationKind::Nothing;
    default:
      break;
  }
  switch (full.info.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
      return OperationKind::Nothing;
    case ZYDIS_CATEGORY_COND_BR:
      return lower_conditional(full, end, out);
    case ZYDIS_CATEGORY_STRINGOP:
      return lower_string(full.info, out);
    case ZYDIS_CATEGORY_AVX2GATHER:
    case ZYDIS_CATEGORY_GATHER:
    case ZYDIS_CATEGORY_SCATTER:
      return lower_vector_access(full, out);
    default:
      return lower_computation(full, code, end, out);
  }
}

}  // namespace

Operation lower(support::Bytes code, uint64_t address) {
  Operation out;
  FullInstruction full;
  if (!decode_full(code, full)) return out;
  out.length = full.info.length;
  out.opcode = full.info.opcode;
  out.kind = lower_any(full, code, address + out.length, out);
  return out;
}

}  // namespace temper::isa::x86
