#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "dwarf/entry.h"
#include "dwarf/sections.h"

namespace temper::dwarf {

class Unit;

// The units of one file, in order.
struct UnitList {
  const DwarfFile* file = nullptr;
  // The dwz file that entries here may refer to.
  const UnitList* shared = nullptr;
  std::vector<std::unique_ptr<Unit>> units;

  void read(const DwarfFile& from, const Sections& sections, const Unit* skeleton = nullptr);
  const Unit& unit_at(uint64_t offset) const;
};

struct EntryReference {
  const Unit* unit = nullptr;
  uint64_t offset = 0;  // from the start of the unit
};

// One unit of .debug_info, and the meaning of the values in it. Only its header and first entry are
// read until more is asked for. Every method is safe to call from several threads.
class Unit {
 public:
  // A split unit gets its addresses and line table through its `skeleton`.
  Unit(const UnitList& list, const Sections& sections, uint64_t offset, const Unit* skeleton);

  const DwarfFile& file() const { return *list_.file; }
  const Sections& sections() const { return sections_; }
  uint64_t offset() const { return offset_; }
  support::Bytes bytes() const { return bytes_; }
  Encoding encoding() const { return encoding_; }
  const Entry& root() const { return root_; }
  // As opposed to types, or entries that other units share.
  bool describes_code() const;
  uint64_t root_offset() const { return root_offset_; }
  // What pairs a skeleton with its split unit.
  uint64_t split_id() const { return split_id_; }

  support::Reader reader_at(uint64_t offset) const { return file().reader(bytes_).seek(offset); }
  const std::vector<Abbreviation>& abbreviations() const;
  const Abbreviation& shape_of(const std::vector<Abbreviation>& table, uint64_t code) const;
  Entry entry_at(uint64_t offset) const;

  // Empty if the value is absent. `holder` is the data that the value was read from.
  std::string_view string(Value value) const { return string(value, bytes_); }
  std::string_view string(Value value, support::Bytes holder) const;
  uint64_t address(Value value) const;
  // No unit if the value is absent or leads to a type unit.
  EntryReference follow(Value value) const;
  // Appends the addresses that the entry covers. Empty ranges are kept.
  void read_ranges(const Entry& entry, std::vector<support::AddressRange>& ranges) const;
  // The unit that has the line table.
  const Unit& skeleton() const { return skeleton_ != nullptr ? *skeleton_ : *this; }
  // Where the unit's part of a table of strings or lists starts.
  uint64_t table_base(Field field, uint64_t header_size) const;

 private:
  void read_header(support::Reader& in);

  const UnitList& list_;
  Sections sections_;
  const Unit* skeleton_;
  uint64_t offset_;
  support::Bytes bytes_;
  Encoding encoding_;
  uint64_t abbreviations_offset_ = 0;
  uint64_t split_id_ = 0;
  uint64_t root_offset_ = 0;
  Entry root_;
  mutable std::once_flag abbreviations_read_;
  mutable std::vector<Abbreviation> abbreviations_;
};

}  // namespace temper::dwarf
