#include "isa/x86/details.h"

#include <span>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

ZydisFormatter make_formatter() {
  ZydisFormatter formatter;
  ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
  ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
  for (const auto padding : {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                             ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_FORMATTER_PROP_IMM_PADDING}) {
    ZydisFormatterSetProperty(&formatter, padding, ZYDIS_PADDING_DISABLED);
  }
  return formatter;
}

// How many of the operands are memory that the program means to access.
size_t accessed_operand_count(const ZydisDecodedInstruction& info) {
  switch (info.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_RET:
      return 0;
    case ZYDIS_CATEGORY_CALL:
      return info.operand_count_visible;
    default:
      return info.operand_count;
  }
}

}  // namespace

MemoryUse memory_use(support::Bytes code) {
  FullInstruction full;
  MemoryUse use;
  if (!decode_full(code, full)) return use;
  for (const auto& operand : std::span(full.operands).first(accessed_operand_count(full.info))) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
      continue;
    }
    use.loads |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    use.stores |= (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  }
  return use;
}

Opcode opcode_of(support::Bytes code) {
  ZydisDecodedInstruction info;
  return static_cast<Opcode>(decode_minimal(code, info) ? info.mnemonic : ZYDIS_MNEMONIC_INVALID);
}

std::string mnemonic(Opcode opcode) {
  return ZydisMnemonicGetString(static_cast<ZydisMnemonic>(opcode));
}

std::string disassemble(support::Bytes code, uint64_t address) {
  static const ZydisFormatter formatter = make_formatter();
  FullInstruction full;
  std::array<char, 256> text{};
  const bool printed = decode_full(code, full) && ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
                                                      &formatter, &full.info, full.operands.data(),
                                                      full.info.operand_count_visible, text.data(),
                                                      text.size(), address, nullptr));
  return printed ? text.data() : "(bad)";
}

}  // namespace temper::isa::x86
