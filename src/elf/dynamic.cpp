#include "elf/dynamic.h"

#include <algorithm>

namespace temper::elf {
namespace {

using Visitor = absl::FunctionRef<void(const Relocation&)>;

void visit_explicit(const Binary& binary, const Section& section, Visitor visit) {
  const uint32_t relative =
      binary.header().e_machine == EM_X86_64 ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE;
  support::Reader in = binary.reader(binary.contents(section));
  while (in.remaining() >= sizeof(Elf64_Rela)) {
    const uint64_t address = section.sh_addr + in.offset();
    const auto entry = in.read<Elf64_Rela>();
    visit({.place = entry.r_offset,
           .addend = entry.r_addend,
           .addend_place = address + offsetof(Elf64_Rela, r_addend),
           .symbol = static_cast<uint32_t>(ELF64_R_SYM(entry.r_info)),
           .is_relative = ELF64_R_TYPE(entry.r_info) == relative});
  }
}

// An even word is a place. An odd word is a bitmap of the 63 places that follow the last one.
void visit_packed(const Binary& binary, const Section& section, Visitor visit) {
  const auto visit_place = [&](uint64_t place) {
    const auto addend = binary.reader(binary.bytes_from(place)).read<int64_t>();
    visit({.place = place, .addend = addend, .addend_place = place, .is_relative = true});
  };
  support::Reader in = binary.reader(binary.contents(section));
  uint64_t next = 0;
  while (in.remaining() >= 8) {
    const uint64_t word = in.u64();
    if (word % 2 == 0) {
      visit_place(word);
      next = word + 8;
      continue;
    }
    for (unsigned bit = 1; bit < 64; ++bit, next += 8) {
      if ((word >> bit & 1) != 0) visit_place(next);
    }
  }
}

}  // namespace

std::vector<Elf64_Dyn> read_dynamic(const Binary& binary) {
  const Elf64_Phdr* segment = binary.find_segment(PT_DYNAMIC);
  if (segment == nullptr || segment->p_filesz == 0) return {};
  support::Reader in =
      binary.reader(binary.bytes()).seek(segment->p_offset).take(segment->p_filesz);
  std::vector<Elf64_Dyn> entries;
  while (in.remaining() >= sizeof(Elf64_Dyn)) {
    const auto entry = in.read<Elf64_Dyn>();
    if (entry.d_tag == DT_NULL) break;
    entries.push_back(entry);
  }
  return entries;
}

std::optional<uint64_t> find_dynamic(const std::vector<Elf64_Dyn>& entries, int64_t tag) {
  const auto found = std::ranges::find(entries, tag, &Elf64_Dyn::d_tag);
  if (found == entries.end()) return std::nullopt;
  return found->d_un.d_val;
}

void for_each_relocation(const Binary& binary, Visitor visit) {
  for (const Section& section : binary.sections()) {
    if (!section.is_loaded() || (section.sh_type != SHT_RELA && section.sh_type != SHT_RELR)) {
      continue;
    }
    (section.sh_type == SHT_RELA ? visit_explicit : visit_packed)(binary, section, visit);
    binary.file().release(binary.contents(section));
  }
}

bool is_constant(const Binary& binary, support::AddressRange range) {
  return std::ranges::any_of(binary.segments(), [&](const Elf64_Phdr& segment) {
    const bool read_only = segment.p_type == PT_GNU_RELRO ||
                           (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0);
    return read_only && segment.p_vaddr <= range.begin &&
           range.end <= segment.p_vaddr + segment.p_memsz;
  });
}

}  // namespace temper::elf
