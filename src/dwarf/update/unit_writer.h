#pragma once

#include <string>

#include "dwarf/update/appendix.h"
#include "dwarf/update/stored_entry.h"

namespace temper::dwarf {

// Writes a new unit into an empty appendix, with its abbreviations and address lists. An entry is
// written as begin_entry(), its attributes, end_entry(), and then any children and end_children().
class UnitWriter {
 public:
  struct Location {
    support::AddressRange code;
    support::Bytes expression;
  };

  UnitWriter(Encoding encoding, Appendix& appendix);

  // If this is a copy, `original` is the offset in .debug_info of the entry that it copies.
  void begin_entry(uint16_t tag, bool has_children, std::optional<uint64_t> original = {});
  void end_entry();
  void end_children() { appendix_[Part::Info].u8(0); }

  void copy(const StoredAttribute& attribute);
  void add_string(uint16_t name, std::string_view text);
  void add_flag(uint16_t name);
  void add_address(uint16_t name, uint64_t address);
  void add_expression(uint16_t name, support::Bytes expression);
  // To the copy of the entry at `target` in .debug_info if this unit has one, else to that entry.
  void add_reference(uint16_t name, uint64_t target);
  void add_offset(uint16_t name, Part part, uint64_t offset);
  // A pair of addresses if that is enough, else a list.
  void add_code(std::span<const support::AddressRange> ranges);
  void add_ranges(std::span<const support::AddressRange> ranges);
  void add_locations(uint16_t name, std::span<const Location> locations);

  void finish();

 private:
  struct Reference {
    uint64_t position;
    uint64_t target;
  };

  void declare(uint16_t name, uint16_t form);
  support::Writer& begin_list(uint16_t name, Part part);
  void write_list_item(support::Writer& out, support::AddressRange range, uint64_t base) const;
  void end_list(support::Writer& out) const;
  uint8_t reference_size() const { return encoding_.version == 2 ? 8 : encoding_.offset_size; }

  Encoding encoding_;
  Appendix& appendix_;
  size_t start_ = 0;  // just after the length, here and in each table of lists
  absl::flat_hash_map<std::string, uint32_t> codes_;  // by the bytes of their abbreviations
  absl::flat_hash_map<uint64_t, uint64_t> copies_;    // by their originals
  std::vector<Reference> references_;

  // The entry being written. Its values wait here, as its code goes first and is known last.
  support::Writer shape_;
  support::Writer values_;
  size_t first_link_ = 0;
  size_t first_reference_ = 0;
};

}  // namespace temper::dwarf
