#include "dwarf/unit.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/address_lists.h"
#include "support/error.h"

namespace temper::dwarf {

using support::AddressRange;
using support::Bytes;
using support::Reader;

void UnitList::read(const DwarfFile& from, const Sections& sections, const Unit* skeleton) {
  file = &from;
  for (uint64_t offset = 0; offset < sections.info.size(); offset += units.back()->bytes().size()) {
    units.push_back(std::make_unique<Unit>(*this, sections, offset, skeleton));
  }
}

const Unit& UnitList::unit_at(uint64_t offset) const {
  const auto after = std::ranges::upper_bound(units, offset, {}, &Unit::offset);
  if (after == units.begin()) file->reader({}).fail_damaged("a reference leads to no unit");
  return *after[-1];
}

Unit::Unit(const UnitList& list, const Sections& sections, uint64_t offset, const Unit* skeleton)
    : list_(list), sections_(sections), skeleton_(skeleton), offset_(offset) {
  Reader in = file().reader(sections.info.subspan(offset));
  const Extent extent = read_extent(in);
  encoding_.offset_size = extent.offset_size;
  bytes_ = sections.info.subspan(offset, in.offset() + extent.length);
  in = reader_at(in.offset());
  read_header(in);

  root_offset_ = in.offset();
  if (const uint64_t code = in.at_end() ? 0 : in.uleb()) {
    const Reader table = file().reader(sections.abbrev).seek(abbreviations_offset_);
    root_ = read_entry(in, shape_of(read_abbreviations(table, encoding_, code), code), encoding_);
  }
  if (root_[Field::SplitId]) split_id_ = root_[Field::SplitId].number;
}

void Unit::read_header(Reader& in) {
  encoding_.version = in.u16();
  if (encoding_.version < 2 || encoding_.version > 5) {
    support::fail("{}: DWARF version {} is not supported; compile with -gdwarf-5", file().path(),
                  encoding_.version);
  }
  if (encoding_.version < 5) abbreviations_offset_ = read_offset(in, encoding_.offset_size);
  const uint8_t type = encoding_.version < 5 ? uint8_t{DW_UT_compile} : in.u8();
  if (in.u8() != 8) in.fail_damaged("a DWARF unit's addresses are not 8 bytes long");
  if (encoding_.version >= 5) abbreviations_offset_ = read_offset(in, encoding_.offset_size);
  if (type == DW_UT_skeleton || type == DW_UT_split_compile) split_id_ = in.u64();
  if (type == DW_UT_type || type == DW_UT_split_type) in.skip(8 + encoding_.offset_size);
}

const std::vector<Abbreviation>& Unit::abbreviations() const {
  std::call_once(abbreviations_read_, [this] {
    abbreviations_ =
        read_abbreviations(file().reader(sections_.abbrev).seek(abbreviations_offset_), encoding_);
  });
  return abbreviations_;
}

const Abbreviation& Unit::shape_of(const std::vector<Abbreviation>& table, uint64_t code) const {
  if (code >= table.size() || table[code].tag == 0) {
    reader_at(0).fail_damaged("a debugging entry has an unknown abbreviation");
  }
  return table[code];
}

Entry Unit::entry_at(uint64_t offset) const {
  Reader in = reader_at(offset);
  const uint64_t code = in.uleb();
  return read_entry(in, shape_of(abbreviations(), code), encoding_);
}

// A split unit does not say where its tables start: each begins after the section's header.
uint64_t Unit::table_base(Field field, uint64_t header_size) const {
  if (root_[field] || encoding_.version < 5) return root_[field].number;
  return header_size + (encoding_.offset_size == 8 ? 12 : 4);
}

std::string_view Unit::string(Value value, Bytes holder) const {
  const auto text_at = [&](Bytes section, uint64_t offset) {
    return file().reader(section).seek(offset).c_string();
  };
  switch (value.form) {
    case 0:
      return {};
    case DW_FORM_string:
      return text_at(holder, value.number);
    case DW_FORM_strp:
      return text_at(sections_.str, value.number);
    case DW_FORM_line_strp:
      return text_at(sections_.line_str, value.number);
    case DW_FORM_GNU_strp_alt:
    case DW_FORM_strp_sup:
      return text_at(list_.shared != nullptr ? list_.shared->file->sections().str : Bytes{},
                     value.number);
    default:
      Reader offsets = file().reader(sections_.str_offsets);
      offsets.seek(table_base(Field::StringsBase, 4) + value.number * encoding_.offset_size);
      return text_at(sections_.str, read_offset(offsets, encoding_.offset_size));
  }
}

uint64_t Unit::address(Value value) const {
  return !value || value.form == DW_FORM_addr ? value.number
                                              : indexed_address(*this, value.number).value;
}

EntryReference Unit::follow(Value value) const {
  const UnitList* list = &list_;
  switch (value.form) {
    case 0:
    case DW_FORM_ref_sig8:
      return {};
    case DW_FORM_GNU_ref_alt:
    case DW_FORM_ref_sup4:
    case DW_FORM_ref_sup8:
      list = list_.shared;
      if (list == nullptr) reader_at(0).fail_damaged("an entry refers to an unnamed dwz file");
      [[fallthrough]];
    case DW_FORM_ref_addr: {
      const Unit& unit = list->unit_at(value.number);
      return {&unit, value.number - unit.offset_};
    }
    default:
      return {this, value.number};
  }
}

bool Unit::describes_code() const {
  return root_.tag == DW_TAG_compile_unit || root_.tag == DW_TAG_skeleton_unit;
}

void Unit::read_ranges(const Entry& entry, std::vector<AddressRange>& ranges) const {
  if (const Value list = entry[Field::Ranges]) {
    return read_range_list(*this, list,
                           [&](const ListItem& item) { ranges.push_back(item.range); });
  }
  const Value high = entry[Field::HighPc];
  if (!entry[Field::LowPc] || !high) return;
  const uint64_t begin = address(entry[Field::LowPc]);
  ranges.push_back({begin, is_address(high) ? address(high) : begin + high.number});
}

}  // namespace temper::dwarf
