#pragma once

// Private to isa.

#include <cstdint>

namespace temper::isa::aarch64 {

// One instruction, with its fields numbered as in Arm's manual.
struct Word {
  uint32_t value = 0;

  constexpr bool matches(uint32_t mask, uint32_t pattern) const {
    return (value & mask) == pattern;
  }
  constexpr bool bit(unsigned position) const { return (value >> position & 1) != 0; }
  constexpr uint32_t bits(unsigned high, unsigned low) const {
    return value << (31 - high) >> (31 - high + low);
  }
  constexpr int32_t signed_bits(unsigned high, unsigned low) const {
    return static_cast<int32_t>(value << (31 - high)) >> (31 - high + low);
  }

  // The operand of adr in bytes, or of adrp in pages.
  constexpr int32_t adr_offset() const {
    return signed_bits(23, 5) * 4 + static_cast<int32_t>(bits(30, 29));
  }
};

}  // namespace temper::isa::aarch64
