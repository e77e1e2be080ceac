#include "profile/placement.h"

#include <algorithm>

#include "elf/symbols.h"
#include "profile/binary_counts.h"

namespace temper::profile {
namespace {

// A stripped kernel has lost the symbol, which is at the start of .text or close before it.
uint64_t anchor_address(const elf::Binary& kernel, std::string_view anchor) {
  const std::vector<elf::Symbol> symbols = elf::read_symbols(kernel, SHT_SYMTAB);
  const auto found = std::ranges::find(symbols, anchor, &elf::Symbol::name);
  if (found != symbols.end()) return found->address;
  const elf::Section* text = kernel.find_section(".head.text");
  if (text == nullptr || anchor != "_text") text = kernel.find_section(".text");
  return text == nullptr ? 0 : text->sh_addr;
}

}  // namespace

Placement::Placement(const elf::Binary& binary, std::string_view anchor)
    : Placement(binary.segments(),
                anchor.empty() ? std::nullopt : std::optional(anchor_address(binary, anchor))) {}

Placement::Placement(const std::vector<Elf64_Phdr>& segments, std::optional<uint64_t> base) {
  // Only executable segments: with lld and mold, others can share their pages of the file.
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const uint64_t offset = base ? segment.p_vaddr - *base : segment.p_offset;
    segments_.push_back({offset, segment.p_vaddr, segment.p_filesz});
  }
}

uint64_t Placement::address_of(uint64_t offset) const {
  for (const Segment& segment : segments_) {
    if (offset - segment.offset < segment.size) return offset - segment.offset + segment.address;
  }
  return kOutside;
}

uint64_t Placement::offset_of(uint64_t address) const {
  for (const Segment& segment : segments_) {
    if (address - segment.address < segment.size) return address - segment.address + segment.offset;
  }
  return kOutside;
}

}  // namespace temper::profile
