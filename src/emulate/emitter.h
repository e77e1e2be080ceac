#pragma once

// The few x86-64 encodings that translated code is glued together with. None changes the flags.

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "isa/x86/operation.h"
#include "support/bytes.h"

namespace temper::emulate {

using isa::x86::Gpr;
using isa::x86::MemoryOperand;

inline MemoryOperand at(Gpr base, int64_t displacement = 0) {
  return {.displacement = displacement, .base = base};
}

inline MemoryOperand at(Gpr base, Gpr index, uint8_t scale, int64_t displacement = 0) {
  return {.displacement = displacement, .base = base, .index = index, .scale = scale};
}

// A memory operand is either a MemoryOperand or a pointer to data within 2 GiB of the code.
class Emitter {
 public:
  explicit Emitter(uint8_t* position) : position_(position) {}
  uint8_t* position() const { return position_; }

  void bytes(std::initializer_list<int> values) {
    for (const int value : values) *position_++ = value;
  }
  template <class T>
  void data(const T& value) {
    support::store(position_, value);
    position_ += sizeof value;
  }
  void skip(size_t size) { position_ += size; }

  void load(Gpr to, const auto& from) { encode(kWide, 0x8b, number(to), from); }
  void load32(Gpr to, const auto& from) { encode(0, 0x8b, number(to), from); }
  void store(const auto& to, Gpr from) { encode(kWide, 0x89, number(from), to); }
  void store32(const auto& to, Gpr from) { encode(0, 0x89, number(from), to); }
  void lea(Gpr to, const auto& from) { encode(kWide, 0x8d, number(to), from); }
  void lea32(Gpr to, const auto& from) { encode(0, 0x8d, number(to), from); }
  void push_from(const auto& from) { encode(0, 0xff, 6, from); }
  void pop_to(const auto& to) { encode(0, 0x8f, 0, to); }
  void jump_through(const void* slot) { encode(0, 0xff, 4, slot); }
  // An instruction of the group 0f ae, which saves and restores state.
  void state_instruction(int extension, const void* area) {
    bytes({0x48, 0x0f});
    encode(0, 0xae, extension, area);
  }

  void push(Gpr gpr) { with_register(0, 0x50, gpr); }
  void pop(Gpr gpr) { with_register(0, 0x58, gpr); }
  void push_constant(int32_t value) {
    bytes({0x68});
    data(value);
  }
  void set(Gpr gpr, uint64_t value) {
    const bool is_narrow = std::in_range<uint32_t>(value);
    with_register(is_narrow ? 0 : kWide, 0xb8, gpr);
    is_narrow ? data(static_cast<uint32_t>(value)) : data(value);
  }

  void call(const uint8_t* target) { relative(0xe8, target); }
  void jump(const uint8_t* target) { relative(0xe9, target); }
  void ret(int popped_words = 0) {
    popped_words == 0 ? bytes({0xc3}) : bytes({0xc2, 8 * popped_words, 0});
  }
  // Starts a forward jump of at most 127 bytes, for land() to finish.
  uint8_t* short_jump(uint8_t opcode) {
    bytes({opcode, 0});
    return position_;
  }
  uint8_t* jump_if_rcx_zero() { return short_jump(0xe3); }
  void land(uint8_t* jump_end) { jump_end[-1] = position_ - jump_end; }

 private:
  static constexpr int kWide = 8;
  static int number(Gpr gpr) { return static_cast<int>(gpr); }

  void rex(int bits) {
    if (bits != 0) bytes({0x40 | bits});
  }
  void with_register(int width, int opcode, Gpr gpr) {
    rex(width | number(gpr) >> 3);
    bytes({opcode | (number(gpr) & 7)});
  }
  void distance_to(const void* target) {
    data(static_cast<int32_t>(static_cast<const uint8_t*>(target) - (position_ + 4)));
  }
  void relative(int opcode, const uint8_t* target) {
    bytes({opcode});
    distance_to(target);
  }
  void encode(int width, int opcode, int reg, const void* target) {
    rex(width | (reg >> 3) << 2);
    bytes({opcode, (reg & 7) << 3 | 5});
    distance_to(target);
  }
  void encode(int width, int opcode, int reg, const MemoryOperand& memory) {
    const bool has_base = memory.base != Gpr::None;
    const int base = has_base ? number(memory.base) : 5;
    const int index = memory.index == Gpr::None ? 4 : number(memory.index);
    const bool is_short = has_base && std::in_range<int8_t>(memory.displacement);
    const int mode = is_short ? 0x40 : has_base ? 0x80 : 0;
    rex(width | (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3);
    if (has_base && index == 4 && (base & 7) != 4) {
      bytes({opcode, mode | (reg & 7) << 3 | (base & 7)});
    } else {
      const int scale = __builtin_ctz(memory.scale);
      bytes({opcode, mode | (reg & 7) << 3 | 4, scale << 6 | (index & 7) << 3 | (base & 7)});
    }
    is_short ? data(static_cast<int8_t>(memory.displacement))
             : data(static_cast<int32_t>(memory.displacement));
  }

  uint8_t* position_;
};

}  // namespace temper::emulate
