#include "rewrite/section_table.h"

#include <algorithm>

#include "rewrite/additions.h"
#include "support/error.h"

namespace temper::rewrite {

SectionTable::SectionTable(const elf::Binary& file)
    : file_(file), headers_(file.sections().begin(), file.sections().end()) {
  constexpr size_t kMostNewSections = 32;
  if (file.header().e_shnum == 0 || headers_.size() + kMostNewSections >= SHN_LORESERVE) {
    support::fail("{}: has too many sections; link it without --unique or --emit-relocs",
                  file.path());
  }
  names_.bytes(file.contents(file.sections()[file.header().e_shstrndx]));
  for (const elf::Section& section : file.sections()) {
    // These number the symbols, and describe code that is no longer the code that runs.
    const bool is_stale = section.sh_type == SHT_RELA || section.name == ".llvm_addrsig";
    contents_.push_back({.chunks = {is_stale ? support::Bytes{} : file.contents(section)}});
  }
}

std::string_view SectionTable::name_of(const Elf64_Shdr& header) const {
  return file_.reader(names_.view()).seek(header.sh_name).c_string();
}

uint32_t SectionTable::add_name(std::string_view prefix, std::string_view name) {
  const auto offset = static_cast<uint32_t>(names_.size());
  names_.bytes(support::as_bytes(prefix));
  names_.c_string(name);
  return offset;
}

std::optional<size_t> SectionTable::find(std::string_view name) const {
  const elf::Section* section = file_.find_section(name);
  return section != nullptr ? std::optional(section - file_.sections().data()) : std::nullopt;
}

uint16_t SectionTable::add(std::string_view name, Elf64_Shdr header) {
  header.sh_name = add_name("", name);
  headers_.push_back(header);
  contents_.emplace_back();
  return headers_.size() - 1;
}

void SectionTable::retire(std::string_view name) {
  const std::optional<size_t> index = find(name);
  if (!index) return;
  Elf64_Shdr& header = headers_[*index];
  header.sh_name = add_name(".original", name);
  if (header.sh_type != SHT_NOBITS) header.sh_type = SHT_PROGBITS;
}

void SectionTable::set_contents(size_t index, dwarf::SectionContents contents) {
  if (contents.chunks.empty()) headers_[index].sh_flags &= ~uint64_t{SHF_COMPRESSED};
  contents_[index] = std::move(contents);
}

void SectionTable::set_contents(dwarf::SectionContents contents, uint32_t type) {
  const std::optional<size_t> old = find(contents.name);
  const uint64_t alignment = type == SHT_NOTE ? 4 : 1;
  const size_t index = old ? *old : add(contents.name, {.sh_addralign = alignment});
  headers_[index].sh_type = type;
  set_contents(index, std::move(contents));
}

void SectionTable::lay_out(FileImage& image, Elf64_Ehdr& header) {
  header.e_shstrndx = file_.header().e_shstrndx;
  contents_[header.e_shstrndx].chunks = {names_.view()};
  for (size_t index = 1; index < headers_.size(); ++index) {
    Elf64_Shdr& section = headers_[index];
    if ((section.sh_flags & SHF_ALLOC) != 0 || section.sh_type == SHT_NOBITS) continue;
    section.sh_offset = image.append({}, std::clamp<uint64_t>(section.sh_addralign, 1, kPageSize));
    for (const support::Bytes bytes : contents_[index].chunks) image.append(bytes);
    section.sh_size = image.size() - section.sh_offset;
  }
  header.e_shoff = image.append(bytes_of(headers_), alignof(Elf64_Shdr));
  header.e_shnum = headers_.size();
}

}  // namespace temper::rewrite
