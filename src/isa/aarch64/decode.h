#pragma once

#include <optional>

#include "isa/instruction.h"
#include "support/bytes.h"

namespace temper::isa::aarch64 {

constexpr uint8_t kInstructionSize = 4;

// Instruction::condition is 0 to 13 for b.cond, and this for cbz, cbnz, tbz and tbnz.
constexpr uint8_t kRegisterCondition = 16;

// Every aligned word decodes: one that is not known to branch counts as going on to the next.
// adrp has no target(), as it reaches further than an Instruction can say: see branch_target.h.
std::optional<Instruction> decode(support::Bytes code, uint64_t address);

}  // namespace temper::isa::aarch64
