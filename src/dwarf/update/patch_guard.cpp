#include "dwarf/update/patch_guard.h"

#include <dwarf.h>

#include <algorithm>

namespace temper::dwarf {
namespace {

void start_at(const ListItem& item, uint64_t begin, std::vector<Edit>& edits) {
  const uint64_t end = std::max(begin, item.range.end);
  auto new_begin = Edit::of(item.begin, item.begin.value + (begin - item.range.begin));
  auto new_end = Edit::of(
      item.end, item.end_is_length ? end - begin : item.end.value + (end - item.range.end));
  if (new_begin && new_end) {
    edits.push_back(std::move(*new_begin));
    edits.push_back(std::move(*new_end));
  } else if (auto empty = Edit::of(item.end, item.end.value - item.range.size())) {
    edits.push_back(std::move(*empty));  // there is no room for a larger number
  }
}

}  // namespace

void keep_out_of_patches(const Unit& unit, const StoredEntry& entry, const CodeMoves& moves,
                         std::vector<Edit>& edits) {
  entry.for_each_range(unit, [&](const ListItem& item) {
    const auto patch = moves.patch_around(item.range.begin);
    if (patch && item.range.begin <= item.range.end) start_at(item, patch->end, edits);
  });
  const StoredAttribute* start =
      entry.find(entry.tag == DW_TAG_label ? DW_AT_low_pc : DW_AT_entry_pc);
  if (start == nullptr || !is_address(start->value)) return;
  const Slot slot = slot_of(unit, *start);
  const auto patch = moves.patch_around(slot.value);
  if (auto edit = patch ? Edit::of(slot, patch->end) : std::nullopt) {
    edits.push_back(std::move(*edit));
  }
}

}  // namespace temper::dwarf
