#pragma once

// AArch64 builds an address over several instructions, so where a `br` goes shows only in the ones
// before it. These answers serve analysis: they follow the compilers' and linkers' usual patterns,
// and are not the proofs that moving code would need.

#include <cstdint>
#include <optional>

#include "support/bytes.h"

namespace temper::isa::aarch64 {

// The jump goes to `base` plus an entry shifted left, or to the entry itself if that has 8 bytes.
struct JumpTable {
  uint64_t address = 0;
  uint32_t entry_count = 0;  // 0 if no check comes just before the jump
  uint8_t entry_size = 0;
  bool is_signed = false;
  uint8_t shift = 0;
  uint64_t base = 0;
};

// The table behind the `br` that ends `code`, which is a function up to that instruction.
std::optional<JumpTable> find_jump_table(support::Bytes code, uint64_t address);

// The GOT slot through which the PLT stub at the start of `code` jumps.
std::optional<uint64_t> plt_slot(support::Bytes code, uint64_t address);

// Where the linker's veneer at the start of `code` leads, if there is one there.
std::optional<uint64_t> veneer_target(support::Bytes code, uint64_t address);

}  // namespace temper::isa::aarch64
