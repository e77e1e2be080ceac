#include "rewrite/header_room.h"

#include <algorithm>
#include <array>

#include "rewrite/additions.h"
#include "support/error.h"

namespace temper::rewrite {
namespace {

// Linux keeps the lowest 64 KiB unmapped.
constexpr uint64_t kLowestAddress = 0x10000;

bool is_movable(const elf::Binary& binary, const elf::Section& section) {
  constexpr auto kTypes = std::to_array<uint32_t>({SHT_NOTE, SHT_HASH, SHT_GNU_HASH, SHT_DYNSYM,
                                                   SHT_STRTAB, SHT_GNU_versym, SHT_GNU_verdef,
                                                   SHT_GNU_verneed, SHT_RELA, SHT_RELR});
  // A static program finds its relocations by their address.
  return binary.find_segment(PT_DYNAMIC) != nullptr &&
         (section.name == ".interp" || std::ranges::find(kTypes, section.sh_type) != kTypes.end());
}

std::vector<const elf::Section*> stored_sections_by_offset(const elf::Binary& binary) {
  std::vector<const elf::Section*> sections;
  for (const elf::Section& section : binary.sections()) {
    if (section.is_loaded() && section.sh_type != SHT_NOBITS) sections.push_back(&section);
  }
  std::ranges::stable_sort(sections, {}, &elf::Section::sh_offset);
  return sections;
}

// Sections that one segment describes, and relocations that one entry may span, move together.
std::optional<support::AddressRange> find_sections_to_move(const elf::Binary& binary,
                                                           uint64_t size) {
  support::AddressRange moved;
  uint64_t needed = size;
  const elf::Section* previous = nullptr;
  for (const elf::Section* section : stored_sections_by_offset(binary)) {
    const bool continues_relocations =
        previous != nullptr && previous->sh_type == SHT_RELA && section->sh_type == SHT_RELA;
    if (section->sh_offset >= needed && !continues_relocations) break;
    if (!is_movable(binary, *section)) return std::nullopt;
    moved = {previous == nullptr ? section->sh_addr : moved.begin, section->range().end};
    for (const Elf64_Phdr& segment : binary.segments()) {
      if (segment.p_type == PT_NOTE && section->sh_offset - segment.p_offset < segment.p_filesz) {
        needed = std::max(needed, segment.p_offset + segment.p_filesz);
      }
    }
    previous = section;
  }
  if (binary.bytes_from(moved.begin).size() < moved.size()) return std::nullopt;
  return moved;
}

}  // namespace

bool locates_movable_table(int64_t tag) {
  constexpr auto kTags =
      std::to_array<int64_t>({DT_HASH, DT_GNU_HASH, DT_SYMTAB, DT_STRTAB, DT_VERSYM, DT_VERDEF,
                              DT_VERNEED, DT_RELA, DT_JMPREL, DT_RELR});
  return std::ranges::find(kTags, tag) != kTags.end();
}

HeaderRoom make_header_room(const elf::Binary& binary, uint64_t size) {
  const Elf64_Phdr* first = binary.find_segment(PT_LOAD);
  if (first != nullptr && first->p_offset == 0 && size <= kPageSize) {
    const bool next_segment_is_clear =
        std::ranges::none_of(binary.segments(), [&](const auto& other) {
          return other.p_type == PT_LOAD && &other != first && other.p_filesz != 0 &&
                 other.p_offset < size;
        });
    const auto moved = next_segment_is_clear ? find_sections_to_move(binary, size) : std::nullopt;
    if (moved) return {.moved = *moved};
    if (!binary.is_position_independent() && first->p_vaddr >= kLowestAddress + kPageSize) {
      return {.prepended = kPageSize};
    }
  }
  support::fail(
      "{}: its layout leaves no room for more program headers; link it with "
      "-z separate-code",
      binary.path());
}

}  // namespace temper::rewrite
