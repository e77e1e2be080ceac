#include "isa/x86/effects.h"

#include <vector>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

Gpr gpr_holding(ZydisRegister reg) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return Gpr::None;
  return static_cast<Gpr>(whole - ZYDIS_REGISTER_RAX);
}

RegisterMask mask_of_flags(ZydisAccessedFlagsMask flags) {
  RegisterMask mask = 0;
  RegisterMask bit = kCarryFlag;
  for (const auto flag : {ZYDIS_CPUFLAG_CF, ZYDIS_CPUFLAG_PF, ZYDIS_CPUFLAG_AF, ZYDIS_CPUFLAG_ZF,
                          ZYDIS_CPUFLAG_SF, ZYDIS_CPUFLAG_OF}) {
    if ((flags & flag) != 0) mask |= bit;
    bit <<= 1;
  }
  return mask;
}

Verb verb_of(const ZydisDecodedInstruction& info) {
  const bool is_wide = info.operand_width == 64;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
      return is_wide ? Verb::Push : Verb::Other;
    case ZYDIS_MNEMONIC_POP:
      return is_wide ? Verb::Pop : Verb::Other;
    case ZYDIS_MNEMONIC_LEAVE:
      return is_wide ? Verb::Leave : Verb::Other;
    case ZYDIS_MNEMONIC_MOV:
      return Verb::Move;
    case ZYDIS_MNEMONIC_MOVZX:
      return Verb::ZeroExtend;
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
      return Verb::SignExtend;
    case ZYDIS_MNEMONIC_LEA:
      return Verb::LoadAddress;
    case ZYDIS_MNEMONIC_ADD:
      return Verb::Add;
    case ZYDIS_MNEMONIC_SUB:
      return Verb::Subtract;
    case ZYDIS_MNEMONIC_AND:
      return Verb::And;
    case ZYDIS_MNEMONIC_CMP:
      return Verb::Compare;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
    case ZYDIS_MNEMONIC_INT:
      return Verb::SystemCall;
    default:
      return Verb::Other;
  }
}

Place place_of(const ZydisDecodedOperand& operand, const FullInstruction& full,
               const Instruction& instruction) {
  Place place{.bits = operand.size};
  if (operand.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
    place.kind = Place::Kind::Immediate;
    place.immediate = operand.imm.value.s;
  } else if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
    const ZydisRegister reg = operand.reg.value;
    const bool is_high_byte = reg >= ZYDIS_REGISTER_AH && reg <= ZYDIS_REGISTER_BH;
    if (!is_high_byte) place.gpr = gpr_holding(reg);
    if (place.gpr != Gpr::None) place.kind = Place::Kind::Register;
  } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    const auto& memory = operand.mem;
    if (memory.segment == ZYDIS_REGISTER_FS || memory.segment == ZYDIS_REGISTER_GS ||
        memory.type == ZYDIS_MEMOP_TYPE_VSIB || full.info.address_width != 64) {
      return place;
    }
    place.kind = Place::Kind::Memory;
    place.memory = {gpr_holding(memory.base), gpr_holding(memory.index),
                    std::max<uint8_t>(memory.scale, 1), memory.disp.value};
    if (memory.base == ZYDIS_REGISTER_RIP) place.memory.displacement = instruction.target();
  }
  return place;
}

void add_operand_use(const ZydisDecodedOperand& operand, Effects& effects) {
  if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY) {
    effects.reads |=
        mask_of(gpr_holding(operand.mem.base)) | mask_of(gpr_holding(operand.mem.index));
  }
  if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER) return;
  const RegisterMask mask = mask_of(gpr_holding(operand.reg.value));
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0) effects.reads |= mask;
  if ((operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0) effects.writes |= mask;
  if ((operand.actions & ZYDIS_OPERAND_ACTION_WRITE) != 0 && operand.size >= 32) {
    effects.kills |= mask;
  }
}

// A shift by zero and a repeat of zero leave the flags as they were.
bool may_keep_flags(const FullInstruction& full) {
  const ZydisInstructionCategory category = full.info.meta.category;
  if (category != ZYDIS_CATEGORY_SHIFT && category != ZYDIS_CATEGORY_ROTATE) {
    return category == ZYDIS_CATEGORY_STRINGOP;
  }
  const ZydisDecodedOperand& count = full.operands[1];
  return count.type != ZYDIS_OPERAND_TYPE_IMMEDIATE || count.imm.value.u % 32 == 0;
}

void add_flag_use(const FullInstruction& full, Effects& effects) {
  const ZydisAccessedFlags* flags = full.info.cpu_flags;
  if (flags == nullptr) return;
  const RegisterMask written =
      mask_of_flags(flags->modified | flags->set_0 | flags->set_1 | flags->undefined);
  effects.reads |= mask_of_flags(flags->tested);
  effects.writes |= written;
  if (!may_keep_flags(full)) effects.kills |= written;
}

Effects decode_effects(const Instruction& instruction, support::Bytes code) {
  FullInstruction full;
  if (!decode_full(code, full)) {
    return {.reads = kAllGprs | kStatusFlags, .writes = kAllGprs | kStatusFlags};
  }
  const ZydisMnemonic mnemonic = full.info.mnemonic;
  Effects effects{.verb = verb_of(full.info)};
  if (instruction.role == Role::Padding) return effects;
  if (full.info.operand_count > 0) effects.first = place_of(full.operands[0], full, instruction);
  if (full.info.operand_count > 1) effects.second = place_of(full.operands[1], full, instruction);
  for (unsigned i = 0; i < full.info.operand_count; ++i) add_operand_use(full.operands[i], effects);
  add_flag_use(full, effects);

  if (mnemonic == ZYDIS_MNEMONIC_XOR && effects.first.is_register() &&
      effects.second.is(effects.first.gpr) && effects.first.bits >= 32) {
    effects.reads = 0;  // the usual way to clear a register
  } else if (mnemonic == ZYDIS_MNEMONIC_BSF || mnemonic == ZYDIS_MNEMONIC_BSR) {
    effects.kills &= kStatusFlags;  // a source of zero leaves the destination alone
  } else if (effects.verb == Verb::SystemCall) {
    effects.reads |= kCallerSavedGprs | mask_of(Gpr::Rbx) | mask_of(Gpr::Rbp);
    effects.writes |= mask_of(Gpr::Rax);
    effects.kills &= kAllGprs;  // the kernel restores the flags
  }
  return effects;
}

}  // namespace

// The same short instructions recur all over a program, and a full decode is slow.
Effects effects_of(const Instruction& instruction, support::Bytes code) {
  constexpr unsigned kIndexBits = 13;

  // A direct branch's effects do not depend on where it goes; those of other relative operands do.
  const bool is_direct = instruction.is_direct_jump() || instruction.flow == Flow::Call;

  const unsigned length = is_direct ? instruction.field_offset : instruction.length;
  if ((instruction.is_relative && !is_direct) || length == 0 || length > sizeof(uint64_t) ||
      code.size() < sizeof(uint64_t)) {
    return decode_effects(instruction, code);
  }
  const uint64_t key = support::load<uint64_t>(code.data()) & UINT64_MAX >> (64 - 8 * length);

  struct Entry {
    uint64_t key = 0;
    unsigned length = 0;
    Effects effects;
  };
  thread_local std::vector<Entry> cache(1 << kIndexBits);
  Entry& entry = cache[key * 0x9e3779b97f4a7c15 >> (64 - kIndexBits)];
  if (entry.key != key || entry.length != length) {
    entry = {key, length, decode_effects(instruction, code)};
    if (is_direct) entry.effects.first = {};
  }
  return entry.effects;
}

}  // namespace temper::isa::x86
