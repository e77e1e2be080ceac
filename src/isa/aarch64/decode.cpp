// Classifies by bit mask, since Capstone 4 knows neither pointer authentication (retaa, braa) nor
// LSE atomics nor SVE, and one unknown word would cost a whole function its graph.

#include "isa/aarch64/decode.h"

#include "isa/aarch64/fields.h"

namespace temper::isa::aarch64 {
namespace {

void set_target(Instruction& out, int32_t distance) {
  out.is_relative = true;
  out.distance = distance;
}

bool classify_direct_branch(Word word, Instruction& out) {
  constexpr uint32_t kAlways = 14;
  if (word.matches(0x7c000000, 0x14000000)) {  // b, bl
    out.flow = word.bit(31) ? Flow::Call : Flow::Jump;
    set_target(out, word.signed_bits(25, 0) * 4);
  } else if (word.matches(0xff000000, 0x54000000)) {  // b.cond, bc.cond
    out.flow = word.bits(3, 0) >= kAlways ? Flow::Jump : Flow::ConditionalJump;
    out.condition = word.bits(3, 0);
    set_target(out, word.signed_bits(23, 5) * 4);
  } else if (word.matches(0x7c000000, 0x34000000)) {  // cbz, cbnz; with bit 25, tbz, tbnz
    out.flow = Flow::ConditionalJump;
    out.condition = kRegisterCondition;
    set_target(out, word.signed_bits(word.bit(25) ? 18 : 23, 5) * 4);
  } else {
    return false;
  }
  return true;
}

// br, blr, ret and eret, each with or without pointer authentication.
Flow register_branch_flow(Word word) {
  switch (word.bits(23, 21)) {
    case 0:
      return Flow::IndirectJump;
    case 1:
      return Flow::IndirectCall;
    default:
      return Flow::Return;
  }
}

bool is_trap(Word word) {
  return word.matches(0xffff0000, 0x00000000) ||  // udf
         word.matches(0xffe0001f, 0xd4200000) ||  // brk
         word.matches(0xffe0001f, 0xd4400000);    // hlt
}

}  // namespace

std::optional<Instruction> decode(support::Bytes code, uint64_t address) {
  if (code.size() < kInstructionSize || address % kInstructionSize != 0) return std::nullopt;
  const Word word{support::load<uint32_t>(code.data())};
  Instruction out{.address = address, .length = kInstructionSize};
  if (classify_direct_branch(word, out)) return out;

  if (word.matches(0xfe1f0000, 0xd61f0000)) {
    out.flow = register_branch_flow(word);
  } else if (is_trap(word)) {
    out.flow = Flow::Trap;
  } else if (word.value == 0xd503201f) {  // nop
    out.role = Role::Padding;
  } else if (word.matches(0xffffff3f, 0xd503241f)) {  // bti
    out.role = Role::LandingMark;
  } else if (word.matches(0x9f000000, 0x10000000)) {  // adr
    out.role = Role::TakesAddress;
    set_target(out, word.adr_offset());
  } else if (word.matches(0x3b000000, 0x18000000)) {  // a load of a literal
    set_target(out, word.signed_bits(23, 5) * 4);
  }
  return out;
}

}  // namespace temper::isa::aarch64
