#pragma once

#include "dwarf/update/debug_section.h"
#include "rewrite/file_image.h"
#include "support/writer.h"

namespace temper::rewrite {

// The section headers of an output. It starts as those of an input, and is only added to, so that
// every index stays valid.
class SectionTable {
 public:
  explicit SectionTable(const elf::Binary& file);

  std::vector<Elf64_Shdr>& headers() { return headers_; }
  std::string_view name_of(const Elf64_Shdr& header) const;
  // Returns its index.
  uint16_t add(std::string_view name, Elf64_Shdr header);
  // Frees the name of one of the input's sections, if it has one, and hides its meaning.
  void retire(std::string_view name);

  // For a section that is not loaded.
  void set_contents(size_t index, dwarf::SectionContents contents);
  // Replaces the input's section of that name, or adds one.
  void set_contents(dwarf::SectionContents contents, uint32_t type = SHT_PROGBITS);

  // Appends the sections that are not loaded, then the headers, and notes those in `header`.
  void lay_out(FileImage& image, Elf64_Ehdr& header);

 private:
  uint32_t add_name(std::string_view prefix, std::string_view name);
  std::optional<size_t> find(std::string_view name) const;

  const elf::Binary& file_;
  std::vector<Elf64_Shdr> headers_;
  std::vector<dwarf::SectionContents> contents_;
  support::Writer names_;
};

}  // namespace temper::rewrite
