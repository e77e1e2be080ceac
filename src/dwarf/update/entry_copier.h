#pragma once

#include "dwarf/update/unit_writer.h"

namespace temper::dwarf {

// Copies single entries into a new unit, with the addresses of the copied code.
//
// A copy repeats its original's attributes instead of naming it as DW_AT_abstract_origin: debuggers
// would let it inherit the old addresses. Types and declarations are referred to where they are.
// Where they cannot be, as in a split unit's file, a copy keeps only what a backtrace needs.
class EntryCopier {
 public:
  EntryCopier(const Unit& unit, const UpdateInput& input, UnitWriter& out);

  // Chooses the code that the next copies describe. It starts as the first.
  void describe_own_copies();
  void describe_inlined_call(const CodeMoves& moves);
  // Where the function of this entry was inlined.
  std::span<const CodeMoves> inlined_calls(const StoredEntry& entry);

  void copy_root(std::span<const support::AddressRange> code, std::optional<uint64_t> line_table);
  // `offset` is the entry's, in its unit. Returns false if it describes nothing that was copied.
  bool copy(const StoredEntry& entry, uint64_t offset);
  // Whether the entry has code, and some of it was copied.
  bool has_copied_code(const StoredEntry& entry);

 private:
  bool is_isolated() const { return &unit_.skeleton() != &unit_ || !input_.may_refer_to_old_units; }
  void read_ranges(const StoredEntry& entry);
  std::vector<support::AddressRange> copied_code(const StoredEntry& entry);
  std::optional<uint64_t> copied_address(uint16_t tag, const StoredAttribute& attribute) const;
  void copy_attribute(uint16_t tag, const StoredAttribute& attribute);
  void copy_expression(const StoredAttribute& attribute);
  void copy_location_list(const StoredAttribute& attribute);
  void copy_names(Entry entry);

  const Unit& unit_;
  const UpdateInput& input_;
  UnitWriter& out_;
  StoredEntry root_;
  const CodeMoves* moves_ = nullptr;
  bool is_repeat_ = false;  // references then lead to the first copy of an entry
  uint64_t location_lists_base_ = 0;
  std::vector<support::AddressRange> ranges_;  // of the entry being copied
  std::vector<UnitWriter::Location> locations_;
};

}  // namespace temper::dwarf
