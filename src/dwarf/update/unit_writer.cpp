#include "dwarf/update/unit_writer.h"

#include <dwarf.h>

#include <algorithm>

namespace temper::dwarf {

using support::AddressRange;
using support::Writer;

constexpr uint8_t kAddressSize = 8;

UnitWriter::UnitWriter(Encoding encoding, Appendix& appendix)
    : encoding_(encoding),
      appendix_(appendix),
      start_(begin_extent(appendix[Part::Info], encoding.offset_size)) {
  Writer& out = appendix_[Part::Info];
  out.u16(encoding.version);
  if (encoding.version >= 5) {
    out.u8(DW_UT_compile);
    out.u8(kAddressSize);
  }
  appendix_.link(Part::Info, Part::Abbrev, 0, encoding.offset_size);
  if (encoding.version < 5) out.u8(kAddressSize);
}

void UnitWriter::begin_entry(uint16_t tag, bool has_children, std::optional<uint64_t> original) {
  if (original) copies_.emplace(*original, appendix_[Part::Info].size());
  shape_.clear();
  values_.clear();
  first_link_ = appendix_.links.size();
  first_reference_ = references_.size();
  shape_.uleb(tag);
  shape_.u8(has_children ? DW_CHILDREN_yes : DW_CHILDREN_no);
}

void UnitWriter::end_entry() {
  declare(0, 0);
  const std::string_view shape = support::as_text(shape_.view());
  const auto [code, is_new] =
      codes_.try_emplace(absl::string_view(shape.data(), shape.size()), codes_.size() + 1);
  if (is_new) {
    appendix_[Part::Abbrev].uleb(code->second);
    appendix_[Part::Abbrev].bytes(shape_.view());
  }
  Writer& out = appendix_[Part::Info];
  out.uleb(code->second);
  for (auto& link : std::span(appendix_.links).subspan(first_link_)) link.position += out.size();
  for (auto& each : std::span(references_).subspan(first_reference_)) each.position += out.size();
  out.bytes(values_.view());
}

void UnitWriter::declare(uint16_t name, uint16_t form) {
  shape_.uleb(name);
  shape_.uleb(form);
}

void UnitWriter::copy(const StoredAttribute& attribute) {
  declare(attribute.name, attribute.form);
  if (attribute.form == DW_FORM_implicit_const) {
    shape_.sleb(static_cast<int64_t>(attribute.value.number));
  }
  values_.bytes(attribute.bytes);
}

void UnitWriter::add_string(uint16_t name, std::string_view text) {
  if (text.empty()) return;
  declare(name, DW_FORM_string);
  values_.c_string(text);
}

void UnitWriter::add_flag(uint16_t name) {
  declare(name, DW_FORM_flag);
  values_.u8(1);
}

void UnitWriter::add_address(uint16_t name, uint64_t address) {
  declare(name, DW_FORM_addr);
  values_.u64(address);
}

void UnitWriter::add_expression(uint16_t name, support::Bytes expression) {
  declare(name, encoding_.version >= 4 ? DW_FORM_exprloc : DW_FORM_block);
  values_.uleb(expression.size());
  values_.bytes(expression);
}

void UnitWriter::add_reference(uint16_t name, uint64_t target) {
  declare(name, DW_FORM_ref_addr);
  references_.push_back({values_.size(), target});
  write_offset(values_, target, reference_size());
}

void UnitWriter::add_offset(uint16_t name, Part part, uint64_t offset) {
  const uint16_t old_form = encoding_.offset_size == 8 ? DW_FORM_data8 : DW_FORM_data4;
  declare(name, encoding_.version >= 4 ? uint16_t{DW_FORM_sec_offset} : old_form);
  appendix_.links.push_back({values_.size(), Part::Info, part, encoding_.offset_size});
  write_offset(values_, offset, encoding_.offset_size);
}

void UnitWriter::add_code(std::span<const AddressRange> ranges) {
  if (ranges.size() != 1) return add_ranges(ranges);
  add_address(DW_AT_low_pc, ranges[0].begin);
  if (encoding_.version < 4) return add_address(DW_AT_high_pc, ranges[0].end);
  declare(DW_AT_high_pc, DW_FORM_data4);
  values_.u32(ranges[0].size());
}

void UnitWriter::add_ranges(std::span<const AddressRange> ranges) {
  Writer& out = begin_list(DW_AT_ranges, encoding_.version >= 5 ? Part::Rnglists : Part::Ranges);
  const uint64_t base = std::ranges::min(ranges, {}, &AddressRange::begin).begin;
  if (encoding_.version >= 5) {
    out.u8(DW_RLE_base_address);
    out.u64(base);
  }
  for (const AddressRange range : ranges) write_list_item(out, range, base);
  end_list(out);
}

void UnitWriter::add_locations(uint16_t name, std::span<const Location> locations) {
  Writer& out = begin_list(name, encoding_.version >= 5 ? Part::Loclists : Part::Loc);
  uint64_t base = UINT64_MAX;
  for (const Location& location : locations) base = std::min(base, location.code.begin);
  if (encoding_.version >= 5) {
    out.u8(DW_LLE_base_address);
    out.u64(base);
  }
  for (const auto& [code, expression] : locations) {
    write_list_item(out, code, base);
    encoding_.version >= 5 ? out.uleb(expression.size()) : out.u16(expression.size());
    out.bytes(expression);
  }
  end_list(out);
}

Writer& UnitWriter::begin_list(uint16_t name, Part part) {
  Writer& out = appendix_[part];
  if (out.size() == 0 && encoding_.version >= 5) {
    begin_extent(out, encoding_.offset_size);
    out.u16(encoding_.version);
    out.u8(kAddressSize);
    out.u8(0);   // no segments
    out.u32(0);  // no table of offsets
  }
  add_offset(name, part, out.size());
  return out;
}

// Before version 5 the base is the unit's, which is 0.
void UnitWriter::write_list_item(Writer& out, AddressRange range, uint64_t base) const {
  static_assert(int{DW_RLE_offset_pair} == int{DW_LLE_offset_pair});
  if (encoding_.version < 5) return out.write(range);
  out.u8(DW_RLE_offset_pair);
  out.uleb(range.begin - base);
  out.uleb(range.end - base);
}

void UnitWriter::end_list(Writer& out) const {
  encoding_.version >= 5 ? out.u8(DW_RLE_end_of_list) : out.write(AddressRange{});
}

void UnitWriter::finish() {
  for (const auto& [position, target] : references_) {
    const auto copy = copies_.find(target);
    if (copy == copies_.end()) continue;
    patch_offset(appendix_[Part::Info], position, copy->second, reference_size());
    appendix_.links.push_back({position, Part::Info, Part::Info, reference_size()});
  }
  appendix_[Part::Abbrev].u8(0);
  for (const Part part : {Part::Info, Part::Rnglists, Part::Loclists}) {
    if (appendix_[part].size() != 0) end_extent(appendix_[part], start_, encoding_.offset_size);
  }
}

}  // namespace temper::dwarf
