#pragma once

#include <memory>
#include <string>
#include <vector>

#include "elf/binary.h"
#include "support/mapped_file.h"
#include "support/reader.h"

namespace temper::dwarf {

// The sections that say where code came from. Those about variables are never read.
struct Sections {
  support::Bytes info, abbrev, str, str_offsets, line, line_str, addr, ranges, rnglists, cu_index;
};

// An ELF file of any kind with DWARF in it: a program, a debug file, or a .dwo, .dwp or dwz file.
class DwarfFile {
 public:
  // Compressed sections are expanded here, in parallel. `suffix` ends each section's name.
  DwarfFile(std::string path, support::MappedFile file, std::string_view suffix = "");

  const std::string& path() const { return path_; }
  const Sections& sections() const { return sections_; }
  support::Reader reader(support::Bytes part) const { return {part, path_}; }
  // Lets the pages of `part` leave memory, if they can be read again from the file.
  void release(support::Bytes part) const;

 private:
  std::string path_;
  support::MappedFile file_;
  std::vector<std::unique_ptr<uint8_t[]>> expanded_;
  Sections sections_;
};

// Linkers move the addresses of code that they discard to 0 or just above: below this.
uint64_t lowest_code_address(const elf::Binary& binary);

// Reads the length that starts a unit or table, and tells whether its offsets take 4 or 8 bytes.
struct Extent {
  uint64_t length = 0;
  uint8_t offset_size = 4;
};
Extent read_extent(support::Reader& in);

inline uint64_t read_offset(support::Reader& in, uint8_t offset_size) {
  return offset_size == 8 ? in.u64() : in.u32();
}

}  // namespace temper::dwarf
