#pragma once

#include <optional>

#include "isa/instruction.h"
#include "support/bytes.h"

namespace temper::isa::x86 {

// Instruction::condition is 0 to 15 for jcc, and this for jrcxz and the loop instructions, which
// reach only 127 bytes and have no opposite.
constexpr uint8_t kCounterCondition = 16;

std::optional<Instruction> decode(support::Bytes code, uint64_t address);

}  // namespace temper::isa::x86
