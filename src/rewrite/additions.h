#pragma once

#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace temper::rewrite {

constexpr uint64_t kPageSize = 4096;

struct NewSection {
  std::string_view name;
  uint64_t address = 0;
  uint64_t alignment = 1;
  std::vector<uint8_t> bytes;

  uint64_t end() const { return address + bytes.size(); }
};

struct Patch {
  uint64_t address = 0;
  std::vector<uint8_t> bytes;
};

// From `offset` in a piece of copied code up to the next Origin, the bytes stand for the original's
// from `distance` past the function's address.
struct Origin {
  uint32_t offset = 0;
  int32_t distance = 0;
  // Then they all stand for the one instruction there, which they precede or replace.
  bool is_made_up = false;
  uint16_t guest = 0;  // as in passes::Block
};

// One contiguous piece of a function's copy.
struct CopiedCode {
  uint64_t function = 0;  // the original's address
  std::string_view name;  // empty if it has no symbol
  bool is_entry = false;
  bool is_hot = true;
  // 0 in the function's own copy; else a number for the one call that was inlined here.
  uint32_t inlined_call = 0;
  support::AddressRange code;
  std::vector<Origin> origins;
  // In the entry piece, the offset that every call reaches. Some skip what lies before it.
  uint32_t direct_entry = 0;

  bool starts_own_copy() const { return is_entry && inlined_call == 0; }
};

// What a rewrite adds to a binary. Each list of sections becomes one segment, in address order.
struct Additions {
  // Writable memory that starts as zeros, below the code. It may be empty.
  support::AddressRange zeroed;
  std::vector<NewSection> code;
  // A section here takes over the name of an old one.
  std::vector<NewSection> constants;
  // Over the original's loaded bytes. They do not overlap.
  std::vector<Patch> patches;
  std::vector<CopiedCode> copies;
  support::AddressRange hot_code;
};

}  // namespace temper::rewrite
