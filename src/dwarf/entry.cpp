#include "dwarf/entry.h"

#include <dwarf.h>

#include <optional>

namespace temper::dwarf {
namespace {

using support::Reader;

// Compilers number abbreviations from 1, and stay far below this.
constexpr uint64_t kLargestCode = 1 << 18;
constexpr uint64_t kGnuDiscriminator = 0x2136;  // DW_AT_GNU_discriminator, which dwarf.h lacks

// clang-format off
Field field_of(uint64_t attribute) {
  switch (attribute) {
    case DW_AT_name: return Field::Name;
    case DW_AT_linkage_name: case DW_AT_MIPS_linkage_name: return Field::LinkageName;
    case DW_AT_external: return Field::External;
    case DW_AT_abstract_origin: case DW_AT_specification: return Field::Origin;
    case DW_AT_sibling: return Field::Sibling;
    case DW_AT_decl_file: return Field::DeclarationFile;
    case DW_AT_decl_line: return Field::DeclarationLine;
    case DW_AT_call_file: return Field::CallFile;
    case DW_AT_call_line: return Field::CallLine;
    case DW_AT_call_column: return Field::CallColumn;
    case kGnuDiscriminator: return Field::Discriminator;
    case DW_AT_low_pc: return Field::LowPc;
    case DW_AT_high_pc: return Field::HighPc;
    case DW_AT_ranges: return Field::Ranges;
    case DW_AT_entry_pc: return Field::EntryPc;
    case DW_AT_GNU_entry_view: return Field::EntryView;
    case DW_AT_producer: return Field::Producer;
    case DW_AT_language: return Field::Language;
    case DW_AT_comp_dir: return Field::Directory;
    case DW_AT_stmt_list: return Field::LineTable;
    case DW_AT_dwo_name: case DW_AT_GNU_dwo_name: return Field::SplitFile;
    case DW_AT_GNU_dwo_id: return Field::SplitId;
    case DW_AT_str_offsets_base: return Field::StringsBase;
    case DW_AT_addr_base: case DW_AT_GNU_addr_base: return Field::AddressesBase;
    case DW_AT_rnglists_base: return Field::RangeListsBase;
    case DW_AT_GNU_ranges_base: return Field::SplitRangesBase;
    default: return Field::Other;
  }
}

std::optional<uint8_t> fixed_size(uint16_t form, Encoding encoding) {
  switch (form) {
    case DW_FORM_flag_present: case DW_FORM_implicit_const:
      return 0;
    case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_flag: case DW_FORM_strx1:
    case DW_FORM_addrx1:
      return 1;
    case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
      return 2;
    case DW_FORM_strx3: case DW_FORM_addrx3:
      return 3;
    case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_ref_sup4: case DW_FORM_strx4:
    case DW_FORM_addrx4:
      return 4;
    case DW_FORM_addr: case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sig8:
    case DW_FORM_ref_sup8:
      return 8;
    case DW_FORM_data16:
      return 16;
    case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_sec_offset: case DW_FORM_strp_sup:
    case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt:
      return encoding.offset_size;
    case DW_FORM_ref_addr:
      return encoding.version == 2 ? 8 : encoding.offset_size;
    default:
      return std::nullopt;
  }
}

uint64_t read_fixed(Reader& in, uint8_t size) {
  switch (size) {
    case 0: return 1;
    case 1: return in.u8();
    case 2: return in.u16();
    case 3: { const uint32_t low = in.u16(); return low | uint32_t{in.u8()} << 16; }
    case 4: return in.u32();
    case 8: return in.u64();
    default: in.skip(size); return 0;
  }
}

uint64_t read_varying(Reader& in, uint16_t form) {
  const uint64_t start = in.offset();
  switch (form) {
    case DW_FORM_udata: case DW_FORM_ref_udata: case DW_FORM_strx: case DW_FORM_addrx:
    case DW_FORM_loclistx: case DW_FORM_rnglistx: case DW_FORM_GNU_addr_index:
    case DW_FORM_GNU_str_index:
      return in.uleb();
    case DW_FORM_sdata: return in.sleb();
    case DW_FORM_string: in.c_string(); return start;
    case DW_FORM_block: case DW_FORM_exprloc: in.skip(in.uleb()); return start;
    case DW_FORM_block1: in.skip(in.u8()); return start;
    case DW_FORM_block2: in.skip(in.u16()); return start;
    case DW_FORM_block4: in.skip(in.u32()); return start;
    default: in.fail_damaged("a debugging entry has a form that is not in DWARF 2 to 5");
  }
}
// clang-format on

Abbreviation read_abbreviation(Reader& in, Encoding encoding) {
  Abbreviation shape;
  shape.tag = in.uleb();
  shape.has_children = in.u8() != 0;
  shape.attributes.reserve(8);
  while (true) {
    const uint64_t name = in.uleb();
    const uint16_t form = in.uleb();
    if (name == 0 && form == 0) return shape;
    const Field field = field_of(name);
    shape.fields |= 1U << static_cast<unsigned>(field);
    const std::optional<uint8_t> size = fixed_size(form, encoding);
    shape.attributes.push_back({form == DW_FORM_implicit_const ? in.sleb() : 0, form, field, size,
                                static_cast<uint16_t>(name)});
    const bool varies = !size || shape.size == Abbreviation::kSizeVaries;
    shape.size = varies ? Abbreviation::kSizeVaries : shape.size + *size;
  }
}

Value read_attribute(Reader& in, const Abbreviation::Attribute& attribute, Encoding encoding) {
  if (attribute.form == DW_FORM_implicit_const)
    return {static_cast<uint64_t>(attribute.constant), attribute.form};
  if (attribute.size) return {read_fixed(in, *attribute.size), attribute.form};
  return read_value(in, attribute.form, encoding);
}

}  // namespace

Value read_value(Reader& in, uint16_t form, Encoding encoding) {
  while (form == DW_FORM_indirect) form = in.uleb();
  const std::optional<uint8_t> size = fixed_size(form, encoding);
  return {size ? read_fixed(in, *size) : read_varying(in, form), form};
}

bool is_address(Value value) {
  return value.form == DW_FORM_addr || value.form == DW_FORM_addrx ||
         value.form == DW_FORM_GNU_addr_index ||
         (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
}

std::vector<Abbreviation> read_abbreviations(Reader in, Encoding encoding, uint64_t last_code) {
  std::vector<Abbreviation> table;
  while (const uint64_t code = in.at_end() ? 0 : in.uleb()) {
    if (code > kLargestCode) in.fail_damaged("an abbreviation's number is too large");
    if (code >= table.size()) table.resize(code + 1);
    table[code] = read_abbreviation(in, encoding);
    if (code == last_code) break;
  }
  return table;
}

Entry read_entry(Reader& in, const Abbreviation& shape, Encoding encoding) {
  Entry entry{shape.tag};
  for (const Abbreviation::Attribute& attribute : shape.attributes) {
    entry.values[static_cast<size_t>(attribute.field)] = read_attribute(in, attribute, encoding);
  }
  return entry;
}

void skip_entry(Reader& in, const Abbreviation& shape, Encoding encoding) {
  if (shape.size != Abbreviation::kSizeVaries) return in.skip(shape.size);
  read_sibling(in, shape, encoding);
}

Value read_sibling(Reader& in, const Abbreviation& shape, Encoding encoding) {
  Value sibling;
  for (const Abbreviation::Attribute& attribute : shape.attributes) {
    if (attribute.field == Field::Sibling) {
      sibling = read_attribute(in, attribute, encoding);
    } else if (attribute.size) {
      in.skip(*attribute.size);
    } else {
      read_value(in, attribute.form, encoding);
    }
  }
  return sibling;
}

}  // namespace temper::dwarf
