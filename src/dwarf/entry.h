#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "support/reader.h"

namespace temper::dwarf {

// The attributes that temper reads.
enum class Field : uint8_t {
  Name,
  LinkageName,
  External,
  Origin,  // DW_AT_abstract_origin or DW_AT_specification
  Sibling,
  DeclarationFile,
  DeclarationLine,
  CallFile,
  CallLine,
  CallColumn,
  Discriminator,
  LowPc,
  HighPc,
  Ranges,
  EntryPc,
  EntryView,
  Producer,
  Language,
  Directory,
  LineTable,
  SplitFile,
  SplitId,
  StringsBase,
  AddressesBase,
  RangeListsBase,
  SplitRangesBase,
  Other,
};

// An attribute's value as stored. For a string held in place, `number` is its position.
struct Value {
  uint64_t number = 0;
  uint16_t form = 0;

  explicit operator bool() const { return form != 0; }
};

struct Encoding {
  uint16_t version = 0;
  uint8_t offset_size = 4;
};

Value read_value(support::Reader& in, uint16_t form, Encoding encoding);
// Whether the value is an address or the index of one, and not a distance from another.
bool is_address(Value value);

// The shape that a group of debugging entries shares.
struct Abbreviation {
  struct Attribute {
    int64_t constant = 0;  // for DW_FORM_implicit_const
    uint16_t form = 0;
    Field field = Field::Other;
    std::optional<uint8_t> size;  // if the form fixes it
    uint16_t name = 0;            // DW_AT_*
  };
  static constexpr uint32_t kSizeVaries = UINT32_MAX;

  uint16_t tag = 0;
  bool has_children = false;
  uint32_t fields = 0;  // a bit for each Field present
  uint32_t size = 0;
  std::vector<Attribute> attributes;

  bool has(Field field) const { return (fields >> static_cast<unsigned>(field) & 1) != 0; }
};

// Indexed by code. Reading stops after `last_code`, if that is not 0.
std::vector<Abbreviation> read_abbreviations(support::Reader in, Encoding encoding,
                                             uint64_t last_code = 0);

struct Entry {
  uint16_t tag = 0;
  std::array<Value, static_cast<size_t>(Field::Other) + 1> values{};

  const Value& operator[](Field field) const { return values[static_cast<size_t>(field)]; }
};

// These start just after the entry's code.
Entry read_entry(support::Reader& in, const Abbreviation& shape, Encoding encoding);
void skip_entry(support::Reader& in, const Abbreviation& shape, Encoding encoding);
// Skips the entry, and returns its DW_AT_sibling.
Value read_sibling(support::Reader& in, const Abbreviation& shape, Encoding encoding);

}  // namespace temper::dwarf
