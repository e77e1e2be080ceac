#pragma once

#include <absl/functional/function_ref.h>

#include "dwarf/unit.h"

namespace temper::dwarf {

// A number and the bytes that hold it, so that it can be changed in place.
struct Slot {
  uint64_t value = 0;
  support::Bytes bytes;
  bool is_leb = false;
};

// Some addresses that an entry covers, or over which a variable has one location.
struct ListItem {
  support::AddressRange range;
  Slot begin;
  Slot end;
  bool end_is_length = false;
  support::Bytes expression;
};

using ListVisitor = absl::FunctionRef<void(const ListItem&)>;

// Where the address with this index in .debug_addr is.
Slot indexed_address(const Unit& unit, uint64_t index);

// `list` is the value of DW_AT_ranges.
void read_range_list(const Unit& unit, Value list, ListVisitor visit);
// `section` is .debug_loclists from DWARF 5 on, and .debug_loc before. `base` is the unit's
// DW_AT_loclists_base.
void read_location_list(const Unit& unit, support::Bytes section, uint64_t base, Value list,
                        ListVisitor visit);

}  // namespace temper::dwarf
