#pragma once

// The instructions that instrumentation adds. A field at Encoded::field_offset is left as zero.

#include "isa/x86/calls.h"

namespace temper::isa::x86 {

// Leaf functions keep data in this many bytes below the stack pointer.
constexpr uint16_t kRedZone = 128;
// An increment changes these.
constexpr RegisterMask kIncrementFlags = kStatusFlags & ~kCarryFlag;

// ds inc qword [rip + field]. The prefix does nothing, and holds the place of a lock.
constexpr Encoded kIncrement{{0x3e, 0x48, 0xff, 0x05}, 8, Flow::Next, 4};
// lea rsp, [rsp -+ 128]
constexpr Encoded kSkipRedZone{{0x48, 0x8d, 0x64, 0x24, 0x80}, 5};
constexpr Encoded kReenterRedZone{{0x48, 0x8d, 0xa4, 0x24, 0x80}, 8};
constexpr Encoded kPushFlags{{0x9c}, 1};
constexpr Encoded kPopFlags{{0x9d}, 1};
// nop dword [rip + field]
constexpr Encoded kNopWithAddress{{0x0f, 0x1f, 0x05}, 7, Flow::Next, 3};

constexpr Encoded encode_push(uint8_t small_number) { return {{0x6a, small_number}, 2}; }

// Pushes where an indirect call or jump would go, when the stack pointer has been moved down by
// `stack_shift`. A RIP-relative operand keeps its field.
Encoded encode_push_target(const Instruction& branch, support::Bytes code, uint16_t stack_shift);

bool is_system_call(support::Bytes instruction);

}  // namespace temper::isa::x86
