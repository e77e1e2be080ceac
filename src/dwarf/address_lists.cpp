#include "dwarf/address_lists.h"

#include <dwarf.h>

namespace temper::dwarf {
namespace {

using support::Bytes;
using support::Reader;

constexpr uint8_t kGnuViewPair = 9;  // DW_LLE_GNU_view_pair

// Range lists and location lists differ only in that the second have expressions.
class ListReader {
 public:
  ListReader(const Unit& unit, Bytes section, bool has_expressions, ListVisitor visit)
      : unit_(unit),
        section_(section),
        in_(unit.file().reader(section)),
        has_expressions_(has_expressions),
        visit_(visit),
        base_(unit.skeleton().address(unit.skeleton().root()[Field::LowPc])) {}

  void read_before_version_5(uint64_t offset) {
    in_.seek(offset);
    while (true) {
      const Slot begin = address();
      const Slot end = address();
      if (begin.value == 0 && end.value == 0) return;
      if (begin.value == UINT64_MAX) {
        base_ = end.value;
      } else {
        add(base_, begin, end, false);
      }
    }
  }

  // `table` is where the unit's table of offsets starts.
  void read(Value list, uint64_t table) {
    if (list.form == DW_FORM_rnglistx || list.form == DW_FORM_loclistx) {
      const uint8_t size = unit_.encoding().offset_size;
      list.number = table + read_offset(in_.seek(table + list.number * size), size);
    }
    in_.seek(list.number);
    while (const uint8_t kind = in_.u8()) {
      if (!has_expressions_ || kind < DW_LLE_default_location) {
        read_item(kind);
      } else if (kind == DW_LLE_default_location) {
        in_.skip(in_.uleb());
      } else if (kind == kGnuViewPair) {
        number();
        number();
      } else {
        read_item(kind - 1);
      }
    }
  }

 private:
  void read_item(uint8_t kind) {
    if (kind > DW_RLE_start_length)
      in_.fail_damaged("an address list has an unknown kind of entry");
    const auto bound = [&] {
      if (kind == DW_RLE_offset_pair) return number();
      return kind <= DW_RLE_startx_length ? indexed_address(unit_, in_.uleb()) : address();
    };
    const Slot begin = bound();
    if (kind == DW_RLE_base_address || kind == DW_RLE_base_addressx) {
      base_ = begin.value;
      return;
    }
    const bool has_length = kind == DW_RLE_startx_length || kind == DW_RLE_start_length;
    add(kind == DW_RLE_offset_pair ? base_ : 0, begin, has_length ? number() : bound(), has_length);
  }

  void add(uint64_t base, const Slot& begin, const Slot& end, bool end_is_length) {
    const uint64_t first = base + begin.value;
    ListItem item{{first, (end_is_length ? first : base) + end.value}, begin, end, end_is_length};
    if (has_expressions_) {
      item.expression = in_.bytes(unit_.encoding().version < 5 ? in_.u16() : in_.uleb());
    }
    visit_(item);
  }

  Slot address() {
    const Bytes bytes = in_.bytes(sizeof(uint64_t));
    return {support::load<uint64_t>(bytes.data()), bytes};
  }

  Slot number() {
    const size_t start = in_.offset();
    const uint64_t value = in_.uleb();
    return {value, section_.subspan(start, in_.offset() - start), true};
  }

  const Unit& unit_;
  Bytes section_;
  Reader in_;
  bool has_expressions_;
  ListVisitor visit_;
  uint64_t base_;
};

}  // namespace

Slot indexed_address(const Unit& unit, uint64_t index) {
  const Unit& owner = unit.skeleton();
  const uint64_t offset = owner.root()[Field::AddressesBase].number + index * sizeof(uint64_t);
  const Bytes bytes =
      owner.file().reader(owner.sections().addr).seek(offset).bytes(sizeof(uint64_t));
  return {support::load<uint64_t>(bytes.data()), bytes};
}

void read_range_list(const Unit& unit, Value list, ListVisitor visit) {
  if (unit.encoding().version >= 5) {
    return ListReader(unit, unit.sections().rnglists, false, visit)
        .read(list, unit.table_base(Field::RangeListsBase, 8));
  }
  const Unit& owner = unit.skeleton();
  const uint64_t base = &owner != &unit ? owner.root()[Field::SplitRangesBase].number : 0;
  ListReader(unit, owner.sections().ranges, false, visit).read_before_version_5(base + list.number);
}

void read_location_list(const Unit& unit, Bytes section, uint64_t base, Value list,
                        ListVisitor visit) {
  ListReader reader(unit, section, true, visit);
  unit.encoding().version >= 5 ? reader.read(list, base)
                               : reader.read_before_version_5(list.number);
}

}  // namespace temper::dwarf
