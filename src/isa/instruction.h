#pragma once

#include <cstdint>

namespace temper::isa {

enum class Arch : uint8_t { X86_64, AArch64 };

// Where control goes after an instruction.
enum class Flow : uint8_t {
  Next,
  Jump,
  ConditionalJump,
  IndirectJump,
  Call,
  IndirectCall,
  Return,
  Trap,  // never continues: ud2, hlt, brk
};

enum class Role : uint8_t {
  Ordinary,
  Padding,       // nop, int3
  LandingMark,   // endbr64, bti: must stay first wherever an indirect branch lands
  TakesAddress,  // computes target() without reading it: lea, adr
  Immovable,     // cannot be re-encoded elsewhere: far transfers, xbegin, truncated addresses
};

// What every analysis needs to know of an instruction. Operands are decoded on demand.
struct Instruction {
  uint64_t address = 0;
  int32_t distance = 0;  // from `address` to target()
  uint8_t length = 0;
  Flow flow = Flow::Next;
  Role role : 3 = Role::Ordinary;
  uint8_t condition : 5 = 0;     // of a conditional jump, in the architecture's own numbering
  bool is_relative : 1 = false;  // has a target(): a direct branch or a PC-relative operand
  uint8_t field_offset : 4 = 0;  // x86-64: where the relative field starts

  uint64_t end() const { return address + length; }
  uint64_t target() const { return address + distance; }
  bool is_call() const { return flow == Flow::Call || flow == Flow::IndirectCall; }
  bool is_direct_jump() const { return flow == Flow::Jump || flow == Flow::ConditionalJump; }
  // Could be the source of a taken branch.
  bool is_branch() const { return flow != Flow::Next && flow != Flow::Trap; }
  bool ends_block() const { return flow != Flow::Next && !is_call(); }
  bool may_continue() const { return !ends_block() || flow == Flow::ConditionalJump; }
};
static_assert(sizeof(Instruction) == 16);

}  // namespace temper::isa
