#pragma once

#include <optional>
#include <vector>

#include "isa/instruction.h"
#include "support/bytes.h"

namespace temper::isa::x86 {

// Instruction::condition is 0 to 15 for jcc, and this for jrcxz and the loop instructions, which
// reach only 127 bytes and have no opposite.
constexpr uint8_t kCounterCondition = 16;

std::optional<Instruction> decode(support::Bytes code, uint64_t address);

// Without decoding, adds the target of whatever could be a RIP-relative lea with its opcode in the
// first `size` bytes of `code`. None is missed, and a few are false.
void find_possible_leas(support::Bytes code, size_t size, uint64_t address,
                        std::vector<uint64_t>& targets);

}  // namespace temper::isa::x86
