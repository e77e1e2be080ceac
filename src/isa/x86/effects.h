#pragma once

// What data-flow analyses need to know of an x86-64 instruction.

#include <cstdint>

#include "isa/instruction.h"
#include "support/bytes.h"

namespace temper::isa::x86 {

// A general-purpose register, by its number in encodings.
enum class Gpr : uint8_t { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R9, R10, R11, None = 16 };

// One bit for each Gpr, then the carry flag, then the other five status flags.
using RegisterMask = uint32_t;

constexpr RegisterMask mask_of(Gpr gpr) {
  return gpr == Gpr::None ? 0 : 1U << static_cast<unsigned>(gpr);
}
constexpr RegisterMask kAllGprs = 0xffff;
constexpr RegisterMask kCarryFlag = 1U << 16;
constexpr RegisterMask kStatusFlags = 0x3fU << 16;
constexpr RegisterMask kArgumentGprs = mask_of(Gpr::Rdi) | mask_of(Gpr::Rsi) | mask_of(Gpr::Rdx) |
                                       mask_of(Gpr::Rcx) | mask_of(Gpr::R8) | mask_of(Gpr::R9);
constexpr RegisterMask kResultGprs = mask_of(Gpr::Rax) | mask_of(Gpr::Rdx);
constexpr RegisterMask kCallerSavedGprs =
    kArgumentGprs | kResultGprs | mask_of(Gpr::R10) | mask_of(Gpr::R11);

// base + index * scale + displacement. A RIP-relative operand shows as its absolute address.
struct MemoryAddress {
  Gpr base = Gpr::None;
  Gpr index = Gpr::None;
  uint8_t scale = 1;
  int64_t displacement = 0;

  bool is_constant() const { return base == Gpr::None && index == Gpr::None; }
  bool operator==(const MemoryAddress&) const = default;
};

struct Place {
  // Other covers vector registers, high-byte registers and segment-relative memory.
  enum class Kind : uint8_t { Other, Register, Memory, Immediate };

  Kind kind = Kind::Other;
  uint16_t bits = 0;
  Gpr gpr = Gpr::None;
  MemoryAddress memory;
  int64_t immediate = 0;

  bool is(Gpr wanted) const { return kind == Kind::Register && gpr == wanted; }
  bool is_register() const { return kind == Kind::Register; }
  bool is_memory() const { return kind == Kind::Memory; }
  bool is_immediate() const { return kind == Kind::Immediate; }
};

enum class Verb : uint8_t {
  Other,
  Move,
  ZeroExtend,
  SignExtend,
  LoadAddress,
  Add,
  Subtract,
  And,
  Compare,
  Push,  // these three of 64 bits
  Pop,
  Leave,
  SystemCall
};

// A call's effects are those of the instruction alone, not of the callee.
struct Effects {
  Verb verb = Verb::Other;
  Place first;  // the destination, or a jump's operand
  Place second;
  RegisterMask reads = 0;
  RegisterMask writes = 0;  // may change
  RegisterMask kills = 0;   // always replaced whole
};

// `code` starts with the instruction's bytes.
Effects effects_of(const Instruction& instruction, support::Bytes code);

}  // namespace temper::isa::x86
