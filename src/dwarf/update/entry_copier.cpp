#include "dwarf/update/entry_copier.h"

#include <dwarf.h>

#include <algorithm>

#include "dwarf/update/expression.h"

namespace temper::dwarf {
namespace {

using support::AddressRange;

constexpr int kLongestOriginChain = 16;

template <class... Values>
bool is_one_of(uint16_t value, Values... values) {
  return ((value == values) || ...);
}

bool holds_location(uint16_t name) {
  return is_one_of(name, DW_AT_location, DW_AT_frame_base, DW_AT_static_link, DW_AT_string_length,
                   DW_AT_return_addr, DW_AT_data_member_location, DW_AT_GNU_call_site_value,
                   DW_AT_GNU_call_site_target);
}

// Debuggers take the first range to start at the entry.
void put_first(std::vector<AddressRange>& ranges, uint64_t entry) {
  const auto holder = std::ranges::find_if(ranges, [&](auto each) { return each.contains(entry); });
  if (holder == ranges.end()) return;
  const AddressRange first{entry, std::exchange(holder->end, entry)};
  if (holder->size() == 0) ranges.erase(holder);
  ranges.insert(ranges.begin(), first);
}

}  // namespace

EntryCopier::EntryCopier(const Unit& unit, const UpdateInput& input, UnitWriter& out)
    : unit_(unit), input_(input), out_(out), root_(StoredEntry::root_of(unit)) {
  describe_own_copies();
  if (const StoredAttribute* base = root_.find(DW_AT_loclists_base)) {
    location_lists_base_ = base->value.number;
  }
}

void EntryCopier::describe_own_copies() {
  const Moves& moves = input_.moves;
  moves_ = moves.of_own_copies ? &*moves.of_own_copies : &moves.all;
  is_repeat_ = false;
}

void EntryCopier::describe_inlined_call(const CodeMoves& moves) {
  moves_ = &moves;
  is_repeat_ = true;
}

std::span<const CodeMoves> EntryCopier::inlined_calls(const StoredEntry& entry) {
  read_ranges(entry);
  for (const AddressRange range : ranges_) {
    const auto found = input_.moves.of_inlined_calls.find(range.begin);
    if (found != input_.moves.of_inlined_calls.end()) return found->second;
  }
  return {};
}

void EntryCopier::copy_root(std::span<const AddressRange> code,
                            std::optional<uint64_t> line_table) {
  out_.begin_entry(DW_TAG_compile_unit, true);
  const Unit& skeleton = unit_.skeleton();
  for (const StoredAttribute& attribute : root_.attributes) {
    const bool is_text = is_one_of(attribute.name, DW_AT_producer, DW_AT_name, DW_AT_comp_dir);
    // With the same tables, indexes of strings and addresses keep their meaning.
    const bool is_table = is_one_of(attribute.name, DW_AT_str_offsets_base, DW_AT_addr_base);
    if (attribute.name == DW_AT_language || ((is_text || is_table) && !is_isolated())) {
      out_.copy(attribute);
    } else if (is_text) {
      out_.add_string(attribute.name, unit_.string(attribute.value));
    }
  }
  if (is_isolated() && root_.find(DW_AT_comp_dir) == nullptr) {
    out_.add_string(DW_AT_comp_dir, skeleton.string(skeleton.root()[Field::Directory]));
  }
  if (line_table) out_.add_offset(DW_AT_stmt_list, Part::Line, *line_table);
  out_.add_address(DW_AT_low_pc, 0);
  out_.add_ranges(code);
  out_.end_entry();
}

void EntryCopier::read_ranges(const StoredEntry& entry) {
  ranges_.clear();
  entry.for_each_range(unit_, [&](const ListItem& item) {
    const AddressRange range = item.range;
    if (range.begin >= input_.lowest_address && range.begin < range.end) ranges_.push_back(range);
  });
}

bool EntryCopier::has_copied_code(const StoredEntry& entry) {
  read_ranges(entry);
  return std::ranges::any_of(
      ranges_, [&](AddressRange range) { return moves_->start_of(range).has_value(); });
}

std::vector<AddressRange> EntryCopier::copied_code(const StoredEntry& entry) {
  read_ranges(entry);
  std::vector<AddressRange> code = moves_->translate(ranges_);
  std::optional<uint64_t> start;
  for (const AddressRange range : ranges_) {
    if (!start && entry.tag == DW_TAG_subprogram) start = moves_->entry_of(range.begin);
  }
  for (const AddressRange range : ranges_) {
    if (!start) start = moves_->start_of(range);
  }
  if (start) put_first(code, *start);
  return code;
}

std::optional<uint64_t> EntryCopier::copied_address(uint16_t tag,
                                                    const StoredAttribute& attribute) const {
  const uint64_t address = unit_.address(attribute.value);
  const bool is_return = attribute.name == DW_AT_call_return_pc || tag == DW_TAG_GNU_call_site;
  return is_return ? moves_->return_address(address) : moves_->copy_of(address);
}

bool EntryCopier::copy(const StoredEntry& entry, uint64_t offset) {
  const bool has_code = entry.find(DW_AT_ranges) != nullptr || entry.find(DW_AT_high_pc) != nullptr;
  const std::vector<AddressRange> code =
      has_code ? copied_code(entry) : std::vector<AddressRange>{};
  if (has_code
          ? code.empty()
          : is_isolated() && entry.tag != DW_TAG_namespace && entry.tag != DW_TAG_lexical_block) {
    return false;
  }
  const auto is_lost = [&](const StoredAttribute& attribute) {
    return is_address(attribute.value) && !copied_address(entry.tag, attribute);
  };
  if (is_one_of(entry.tag, DW_TAG_call_site, DW_TAG_GNU_call_site) &&
      std::ranges::any_of(entry.attributes, is_lost)) {
    return false;
  }

  // The other members of a namespace stay in the old one, so references to it do too.
  const bool is_whole = !is_isolated() && !is_one_of(entry.tag, DW_TAG_namespace, DW_TAG_module);
  out_.begin_entry(entry.tag, entry.has_children,
                   is_whole && !is_repeat_ ? std::optional(unit_.offset() + offset) : std::nullopt);
  if (has_code) out_.add_code(code);
  if (is_isolated()) copy_names(unit_.entry_at(offset));
  for (const StoredAttribute& attribute : entry.attributes) {
    if (has_code && is_one_of(attribute.name, DW_AT_low_pc, DW_AT_high_pc, DW_AT_ranges)) continue;
    if (!is_isolated()) {
      copy_attribute(entry.tag, attribute);
    } else if (is_one_of(attribute.name, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column)) {
      out_.copy(attribute);
    }
  }
  out_.end_entry();
  return true;
}

void EntryCopier::copy_attribute(uint16_t tag, const StoredAttribute& attribute) {
  const auto& [name, declared_form, value, bytes] = attribute;
  const uint16_t form = value.form;
  const bool is_offset =
      is_one_of(form, DW_FORM_sec_offset, DW_FORM_loclistx, DW_FORM_rnglistx) ||
      (unit_.encoding().version < 4 && is_one_of(form, DW_FORM_data4, DW_FORM_data8) &&
       holds_location(name) && name != DW_AT_data_member_location);
  const bool is_block =
      is_one_of(form, DW_FORM_block1, DW_FORM_block2, DW_FORM_block4, DW_FORM_block);

  if (is_address(value)) {
    if (const auto address = copied_address(tag, attribute)) out_.add_address(name, *address);
  } else if (is_one_of(name, DW_AT_sibling, DW_AT_entry_pc, DW_AT_start_scope, DW_AT_GNU_locviews,
                       DW_AT_GNU_entry_view)) {
    return;  // these count bytes or rows of the original
  } else if (is_offset) {
    if (holds_location(name)) copy_location_list(attribute);
  } else if (form >= DW_FORM_ref_addr && form <= DW_FORM_ref_udata) {
    out_.add_reference(name, value.number + (form == DW_FORM_ref_addr ? 0 : unit_.offset()));
  } else if (form == DW_FORM_exprloc || (is_block && holds_location(name))) {
    copy_expression(attribute);
  } else {
    out_.copy(attribute);
  }
}

void EntryCopier::copy_expression(const StoredAttribute& attribute) {
  support::Reader in = unit_.file().reader(attribute.bytes);
  switch (attribute.form) {
    case DW_FORM_indirect:
      return;
    case DW_FORM_block1:
      in.u8();
      break;
    case DW_FORM_block2:
      in.u16();
      break;
    case DW_FORM_block4:
      in.u32();
      break;
    default:
      in.uleb();
  }
  if (is_portable(in, unit_.encoding())) out_.copy(attribute);
}

void EntryCopier::copy_location_list(const StoredAttribute& attribute) {
  locations_.clear();
  const support::Bytes section = unit_.encoding().version >= 5 ? input_.loclists : input_.loc;
  read_location_list(unit_, section, location_lists_base_, attribute.value, [&](const auto& item) {
    if (!is_portable(unit_.file().reader(item.expression), unit_.encoding())) return;
    // An empty range at a function's entry says where a parameter arrives.
    const auto entry = item.range.size() == 0 ? moves_->entry_of(item.range.begin) : std::nullopt;
    if (entry) locations_.push_back({{*entry, *entry}, item.expression});
    for (const AddressRange code : moves_->translate({&item.range, 1})) {
      locations_.push_back({code, item.expression});
    }
  });
  if (!locations_.empty()) out_.add_locations(attribute.name, locations_);
}

void EntryCopier::copy_names(Entry entry) {
  std::string_view name;
  std::string_view linkage_name;
  bool is_external = false;
  const Unit* unit = &unit_;
  for (int step = 0; step < kLongestOriginChain; ++step) {
    if (name.empty()) name = unit->string(entry[Field::Name]);
    if (linkage_name.empty()) linkage_name = unit->string(entry[Field::LinkageName]);
    is_external |= entry[Field::External].number != 0;
    const EntryReference origin = unit->follow(entry[Field::Origin]);
    if (origin.unit == nullptr) break;
    unit = origin.unit;
    entry = unit->entry_at(origin.offset);
  }
  out_.add_string(DW_AT_name, name);
  out_.add_string(DW_AT_linkage_name, linkage_name);
  if (is_external) out_.add_flag(DW_AT_external);
}

}  // namespace temper::dwarf
