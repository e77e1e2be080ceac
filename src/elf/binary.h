#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"
#include "support/mapped_file.h"
#include "support/reader.h"

namespace temper::elf {

struct Section : Elf64_Shdr {
  std::string_view name;

  support::AddressRange range() const { return {sh_addr, sh_addr + sh_size}; }
  bool is_loaded() const { return (sh_flags & SHF_ALLOC) != 0; }
  bool is_code() const { return is_loaded() && (sh_flags & SHF_EXECINSTR) != 0 && sh_size != 0; }
};

struct Note {
  std::string_view owner;
  uint32_t type = 0;
  support::Bytes data;
};

// A mapped 64-bit little-endian executable, shared library or debug file, for x86-64 or AArch64.
// Opening checks that every section lies inside the file. Addresses are link-time ones. Views stay
// valid as long as any copy of the Binary does.
class Binary {
 public:
  static Binary open(const std::string& path) { return open_as(path, path); }
  // The result passes for the file at `shown_path`.
  static Binary open_as(const std::string& path, const std::string& shown_path);

  const std::string& path() const { return path_; }
  const support::MappedFile& file() const { return file_; }
  support::Bytes bytes() const { return file_.bytes(); }
  const Elf64_Ehdr& header() const { return header_; }
  bool is_position_independent() const { return header_.e_type == ET_DYN; }
  // Lower-case hex; empty if there is none.
  const std::string& build_id() const { return build_id_; }

  const std::vector<Elf64_Phdr>& segments() const { return segments_; }
  const Elf64_Phdr* find_segment(uint32_t type) const;
  const std::vector<Section>& sections() const { return sections_; }
  const Section* find_section(std::string_view name) const;
  // The loaded section that holds `address`.
  const Section* section_at(uint64_t address) const;
  // As stored, so possibly compressed. Empty for a section with no bytes in the file.
  support::Bytes contents(const Section& section) const;
  std::vector<Note> notes(const Section& section) const;

  std::optional<uint64_t> offset_of(uint64_t address) const;
  std::optional<uint64_t> address_of(uint64_t file_offset) const;
  // The file's bytes from `address` to the end of its segment; empty if it has none there.
  support::Bytes bytes_from(uint64_t address) const;
  bool is_executable(uint64_t address) const;

  support::Reader reader(support::Bytes part) const { return {part, path_}; }

 private:
  Binary(std::string path, support::MappedFile file);
  void read_header();
  void read_sections();
  void read_segments();
  void read_build_id();
  const Elf64_Phdr* loaded_segment_at(uint64_t address) const;
  std::vector<Note> notes_in(support::Bytes data, uint64_t alignment) const;

  std::string path_;
  support::MappedFile file_;
  Elf64_Ehdr header_{};
  std::vector<Elf64_Phdr> segments_;
  std::vector<Section> sections_;
  std::string build_id_;
};

}  // namespace temper::elf
