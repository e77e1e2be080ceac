#pragma once

#include <vector>

#include "dwarf/address_lists.h"

namespace temper::dwarf {

struct StoredAttribute {
  uint16_t name = 0;
  uint16_t form = 0;  // as its abbreviation gives it
  Value value;
  support::Bytes bytes;
};

// A debugging entry with every attribute, and the bytes of each.
struct StoredEntry {
  // Starts just after the entry's code.
  void read(const Unit& unit, support::Reader& in, const Abbreviation& shape);
  static StoredEntry root_of(const Unit& unit);

  const StoredAttribute* find(uint16_t name) const;
  // From DW_AT_ranges, or DW_AT_low_pc and DW_AT_high_pc.
  void for_each_range(const Unit& unit, ListVisitor visit) const;

  uint16_t tag = 0;
  bool has_children = false;
  std::vector<StoredAttribute> attributes;
};

// Where the attribute's number is, or the address that it indexes.
Slot slot_of(const Unit& unit, const StoredAttribute& attribute);

}  // namespace temper::dwarf
