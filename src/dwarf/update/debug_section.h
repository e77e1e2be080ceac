#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dwarf/compression.h"
#include "elf/binary.h"

namespace temper::dwarf {

// The new contents of a section that is not loaded.
struct SectionContents {
  std::string name;
  std::vector<support::Bytes> chunks;
  // Keeps the chunks valid, unless they are in the input file.
  std::vector<std::shared_ptr<const void>> storage;

  void append(std::vector<uint8_t> bytes);
};

// One of a file's debug sections, which it need not have.
class DebugSection {
 public:
  // `name` is what follows ".debug_".
  DebugSection(const elf::Binary& file, std::string_view name);

  bool exists() const { return exists_; }
  const std::string& name() const { return name_; }
  // Expands it if need be, and keeps the result.
  support::Bytes read();
  // Names `contents`, and compresses them if the old ones were.
  SectionContents store(SectionContents contents) const;

 private:
  support::Reader file_;
  std::string name_;
  bool exists_ = false;
  StoredSection stored_;
  std::shared_ptr<uint8_t[]> expanded_;
};

}  // namespace temper::dwarf
