#include "dwarf/update/stored_entry.h"

#include <dwarf.h>

#include <algorithm>

namespace temper::dwarf {

void StoredEntry::read(const Unit& unit, support::Reader& in, const Abbreviation& shape) {
  tag = shape.tag;
  has_children = shape.has_children;
  attributes.clear();
  for (const Abbreviation::Attribute& attribute : shape.attributes) {
    const size_t start = in.offset();
    Value value = read_value(in, attribute.form, unit.encoding());
    if (value.form == DW_FORM_implicit_const) value.number = attribute.constant;
    attributes.push_back(
        {attribute.name, attribute.form, value, unit.bytes().subspan(start, in.offset() - start)});
  }
}

StoredEntry StoredEntry::root_of(const Unit& unit) {
  support::Reader in = unit.reader_at(unit.root_offset());
  StoredEntry root;
  root.read(unit, in, unit.shape_of(unit.abbreviations(), in.uleb()));
  return root;
}

const StoredAttribute* StoredEntry::find(uint16_t name) const {
  const auto found = std::ranges::find(attributes, name, &StoredAttribute::name);
  return found != attributes.end() ? &*found : nullptr;
}

void StoredEntry::for_each_range(const Unit& unit, ListVisitor visit) const {
  if (const StoredAttribute* list = find(DW_AT_ranges)) {
    return read_range_list(unit, list->value, visit);
  }
  const StoredAttribute* low = find(DW_AT_low_pc);
  const StoredAttribute* high = find(DW_AT_high_pc);
  if (low == nullptr || high == nullptr) return;
  const Slot begin = slot_of(unit, *low);
  const Slot end = slot_of(unit, *high);
  const bool is_length = !is_address(high->value);
  visit({{begin.value, end.value + (is_length ? begin.value : 0)}, begin, end, is_length});
}

Slot slot_of(const Unit& unit, const StoredAttribute& attribute) {
  const Value value = attribute.value;
  if (is_address(value) && value.form != DW_FORM_addr) return indexed_address(unit, value.number);
  const bool is_plain = attribute.form != DW_FORM_indirect;
  return {value.number, is_plain ? attribute.bytes : support::Bytes{}, value.form == DW_FORM_udata};
}

}  // namespace temper::dwarf
