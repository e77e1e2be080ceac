#pragma once

// The instructions of calls and returns, and those that replace them.

#include "isa/x86/encode.h"

namespace temper::isa::x86 {

constexpr uint16_t kPushSize = 8;
constexpr Encoded kCall{{0xe8}, 5, Flow::Call, 1};
constexpr Encoded kNop{{0x90}, 1};
// lea rsp, [rsp + 8]
constexpr Encoded kDropReturnAddress{{0x48, 0x8d, 0x64, 0x24, kPushSize}, 5};

Encoded encode_push(Gpr gpr);
// Two bytes long, so that its first and last byte can have different unwind rules.
Encoded encode_pop(Gpr gpr);
// To and from the word at rsp + offset.
Encoded encode_save(Gpr gpr, int8_t offset);
Encoded encode_restore(Gpr gpr, int8_t offset);

// Indirect calls, jumps and pushes share an opcode, and differ in three bits of the byte after it.
enum class IndirectVerb : uint8_t { Call = 2, Push = 6 };
// The same operand under another verb. `branch` starts with an indirect call or jump.
Encoded with_verb(const Encoded& branch, IndirectVerb verb);
Encoded encoded_from(const Instruction& instruction, support::Bytes code);

// Compares where an indirect call would go with a register. It cannot if the call is RIP-relative
// or has a segment.
bool can_compare_target(const Instruction& call, support::Bytes code);
Encoded encode_compare_target(support::Bytes call, Gpr gpr);

}  // namespace temper::isa::x86
