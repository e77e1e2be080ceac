#pragma once

// The few instructions that the rewriter makes up. Everything else is copied.

#include <array>

#include "isa/x86/effects.h"
#include "support/writer.h"

namespace temper::isa::x86 {

constexpr uint8_t kAboveOrEqual = 3;
constexpr uint8_t kNotEqual = 5;
constexpr unsigned kShortJumpSize = 2;
constexpr unsigned kJumpSize = 5;
constexpr unsigned kConditionalJumpSize = 6;

constexpr uint8_t opposite_condition(uint8_t condition) { return condition ^ 1; }

struct Encoded {
  std::array<uint8_t, 15> data{};
  uint8_t length = 0;
  Flow flow = Flow::Next;
  uint8_t field_offset = 0;  // of a 32-bit displacement that is left as a placeholder

  support::Bytes bytes() const { return {data.data(), length}; }
};

// call and jmp [rip + field]
constexpr Encoded kCallThroughSlot{{0xff, 0x15}, 6, Flow::IndirectCall, 2};
constexpr Encoded kJumpThroughSlot{{0xff, 0x25}, 6, Flow::IndirectJump, 2};

// Operands are 64 bits wide, unless a width is given.
Encoded encode_compare(Gpr gpr, int32_t value);
Encoded encode_test(Gpr gpr, uint16_t bits);  // sets the flags as a compare with 0 does
Encoded encode_constant(Gpr destination, uint32_t value);
Encoded encode_sum(Gpr destination, Gpr other);  // leaves the flags alone
Encoded encode_load_address(Gpr destination);    // RIP-relative
Encoded encode_add_from(Gpr destination, const MemoryAddress& source);
Encoded encode_untracked_jump(Gpr target);  // needs no endbr64 where it lands
// The same instruction, with its memory operand's displacement in 32 bits.
Encoded widen_displacement(support::Bytes instruction);

// Each ends with its displacement, which is left as zero.
void write_jump(support::Writer& out, bool is_short);
void write_conditional_jump(support::Writer& out, uint8_t condition, bool is_short);
// jrcxz and loop reach only 127 bytes, so they go by way of a jump: `original`, then 7 bytes.
void write_counter_jump(support::Writer& out, support::Bytes original);
constexpr unsigned kCounterJumpExtra = kShortJumpSize + kJumpSize;

void write_padding(support::Writer& out, size_t size);
constexpr uint8_t kTrapByte = 0xcc;

}  // namespace temper::isa::x86
