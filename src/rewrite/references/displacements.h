#pragma once

#include <array>
#include <bit>

#include "support/bytes.h"

namespace temper::rewrite {

// Whether a ModRM byte, or each of a vector of them, names an operand relative to RIP.
template <class Byte>
auto is_rip_operand(Byte modrm) {
  return (modrm & 0xc7) == 5;
}

// Calls visit(i) for each i below `size` where a 32-bit displacement could follow code[i]. That is
// one byte in twenty, and finding them sixteen at a time makes the scan several times as fast.
template <class Visit>
void for_each_displacement(support::Bytes code, size_t size, const Visit& visit) {
  using Vector = uint8_t __attribute__((vector_size(16)));
  constexpr uint64_t kLowBits = 0x0101010101010101;
  const auto leads = [](auto before, auto byte) {
    const auto calls_or_jumps = (byte & 0xfe) == 0xe8;
    const auto branches = (before == 0x0f) & ((byte & 0xf0) == 0x80);
    const auto begins_transaction = (before == 0xc7) & (byte == 0xf8);
    return calls_or_jumps | branches | begins_transaction | is_rip_operand(byte);
  };
  if (size != 0) visit(0);  // what comes before it is out of sight
  size_t at = 1;
  for (; at + sizeof(Vector) <= size; at += sizeof(Vector)) {
    Vector before;
    Vector bytes;
    std::memcpy(&before, &code[at - 1], sizeof before);
    std::memcpy(&bytes, &code[at], sizeof bytes);
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(leads(before, bytes));
    for (size_t half = 0; half < halves.size(); ++half) {
      for (uint64_t found = halves[half] & kLowBits; found != 0; found &= found - 1) {
        visit(at + half * 8 + std::countr_zero(found) / 8);
      }
    }
  }
  for (; at < size; ++at) {
    if (leads(code[at - 1], code[at]) != 0) visit(at);
  }
}

}  // namespace temper::rewrite
