#pragma once

// Private to isa: no header that other layers include may include this one.

#include <Zydis/Zydis.h>

#include <array>

#include "support/bytes.h"

namespace temper::isa::x86 {

struct FullInstruction {
  ZydisDecodedInstruction info;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
};

// Length, mnemonic and raw fields only.
bool decode_minimal(support::Bytes code, ZydisDecodedInstruction& out);
// With all operands, hidden ones too.
bool decode_full(support::Bytes code, FullInstruction& out);

}  // namespace temper::isa::x86
