#pragma once

// A rewritten binary holds whatever it took from its original, so that the original can be had
// back.

#include <optional>
#include <string>
#include <vector>

#include "elf/binary.h"

namespace temper::elf {

// It is loaded, though never read at run time, so that no kind of strip removes it.
constexpr std::string_view kUndoSection = ".undo.temper";

// The views are into the original while it is rewritten, and into the output when that is read.
struct UndoRecord {
  struct Saved {
    uint64_t address = 0;
    support::Bytes bytes;
  };
  struct Entry {
    uint64_t function = 0;
    uint64_t copy = 0;
    uint64_t direct_entry = 0;  // where other copies call it
  };

  // All are the original's.
  std::string identity;
  uint32_t checksum = 0;
  uint64_t segments_offset = 0;
  std::vector<Elf64_Phdr> segments;
  support::Bytes probes;
  // Tables that made way for the program headers, and where they went.
  support::AddressRange moved;
  uint64_t moved_to = 0;
  // The output's symbol table is not an edit of the original's, which had none.
  bool adds_symbols = false;
  // Loaded bytes that were overwritten, in address order.
  std::vector<Saved> saved;
  // In the order of the copies.
  std::vector<Entry> entries;

  // Everything that the rewrite added lies at this address or above.
  uint64_t first_added() const;
  // The function whose copy is entered at `address`, if one is.
  std::optional<uint64_t> function_entered_at(uint64_t address) const;
};

// Of the loaded sections, notes aside, so stripping does not change it.
uint32_t checksum_of(const Binary& binary);
// The build id or, failing that, the checksum in hex.
std::string identity_of(const Binary& binary);

bool is_rewritten(const Binary& binary);
// Its size does not depend on `moved_to`.
std::vector<uint8_t> encode_undo_record(const UndoRecord& record);
// `binary` is rewritten.
UndoRecord read_undo_record(const Binary& binary);

}  // namespace temper::elf
