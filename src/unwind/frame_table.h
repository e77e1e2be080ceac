#pragma once

#include <string_view>
#include <vector>

#include "elf/binary.h"
#include "support/bytes.h"

namespace temper::unwind {

// A common information entry: what a group of functions' unwind entries share.
struct Cie {
  uint32_t offset = 0;  // in the table
  uint64_t code_alignment = 1;
  int64_t data_alignment = 0;
  uint8_t pointer_encoding = 0;
  uint8_t lsda_encoding = 0xff;
  uint8_t personality_encoding = 0xff;
  uint32_t personality_field = 0;  // offset in the table, or 0
  uint64_t personality = 0;
  bool has_augmentation_data = false;
  bool is_signal_frame = false;
  support::Bytes instructions;
};

// A frame description entry: how to unwind one stretch of code.
struct Fde {
  const Cie* cie = nullptr;
  uint32_t offset = 0;
  support::AddressRange code;
  uint32_t code_field = 0;
  uint64_t lsda = 0;  // the address of its exception table, or 0
  uint32_t lsda_field = 0;
  support::Bytes instructions;
};

// An index of an .eh_frame section.
class FrameTable {
 public:
  struct Entry {
    uint64_t begin;
    uint32_t size;
    uint32_t offset;
  };

  // `source` names the file in errors.
  FrameTable(support::Bytes data, uint64_t address, std::string source);
  // Empty if the binary has no such section.
  static FrameTable of(const elf::Binary& binary);

  // Up to the terminator.
  support::Bytes data() const { return data_; }
  uint64_t address() const { return address_; }
  const std::vector<Cie>& cies() const { return cies_; }
  // In address order.
  const std::vector<Entry>& entries() const { return entries_; }

  Fde read(const Entry& entry) const { return read_fde(entry.offset); }
  std::optional<Fde> find(uint64_t address) const;

 private:
  support::Reader entry_body(uint32_t offset) const;
  Cie read_cie(uint32_t offset) const;
  Fde read_fde(uint32_t offset) const;

  support::Bytes data_;
  uint64_t address_;
  std::string source_;
  std::vector<Cie> cies_;
  std::vector<Entry> entries_;
};

}  // namespace temper::unwind
