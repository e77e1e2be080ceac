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

struct NewSymbol {
  std::string_view name;
  std::string_view suffix;
  support::AddressRange code;
};

// What a rewrite adds to a binary. Each list of sections becomes one segment, in address order.
struct Additions {
  std::vector<NewSection> code;
  // A section here takes over the name of an old one.
  std::vector<NewSection> constants;
  // Over the original's loaded bytes. They do not overlap.
  std::vector<Patch> patches;
  std::vector<NewSymbol> symbols;
  support::AddressRange hot_code;
};

}  // namespace temper::rewrite
