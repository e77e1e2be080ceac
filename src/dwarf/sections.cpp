#include "dwarf/sections.h"

#include <libelf.h>

#include "dwarf/compression.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::dwarf {
namespace {

using support::Bytes;
using support::Reader;

constexpr std::pair<std::string_view, Bytes Sections::*> kWanted[] = {
    {"info", &Sections::info},         {"abbrev", &Sections::abbrev},
    {"str", &Sections::str},           {"str_offsets", &Sections::str_offsets},
    {"line", &Sections::line},         {"line_str", &Sections::line_str},
    {"addr", &Sections::addr},         {"ranges", &Sections::ranges},
    {"rnglists", &Sections::rnglists}, {"cu_index", &Sections::cu_index},
};

struct FoundSection : StoredSection {
  Bytes Sections::* slot = nullptr;
};

Bytes Sections::* slot_for(std::string_view name, std::string_view suffix) {
  if (!name.starts_with(".debug_") && !name.starts_with(".zdebug_")) return nullptr;
  name.remove_prefix(name.find('_') + 1);
  if (name.ends_with(suffix)) {
    name.remove_suffix(suffix.size());
  } else if (name != "cu_index") {
    return nullptr;
  }
  for (const auto& [wanted, slot] : kWanted) {
    if (name == wanted) return slot;
  }
  return nullptr;
}

// elf::Binary takes only linked programs, and .dwo and dwz files are objects.
std::vector<FoundSection> find_sections(Reader in, Bytes image, std::string_view suffix) {
  elf_version(EV_CURRENT);
  char* start = const_cast<char*>(support::as_text(image).data());
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(start, image.size()), elf_end);
  size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0) in.fail_damaged("no ELF sections");

  std::vector<FoundSection> found;
  for (Elf_Scn* at = nullptr; (at = elf_nextscn(elf.get(), at)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(at);
    const char* name = header != nullptr ? elf_strptr(elf.get(), names, header->sh_name) : nullptr;
    if (name == nullptr) in.fail_damaged("a section has no name");
    Bytes Sections::* slot = slot_for(name, suffix);
    if (slot == nullptr || header->sh_type == SHT_NOBITS) continue;
    // Type units may have sections of the same name, which come before the main one.
    std::erase_if(found, [&](const FoundSection& earlier) { return earlier.slot == slot; });
    const Reader stored = in.seek(header->sh_offset).take(header->sh_size);
    found.push_back({StoredSection::read(stored, name, header->sh_flags), slot});
  }
  return found;
}

}  // namespace

DwarfFile::DwarfFile(std::string path, support::MappedFile file, std::string_view suffix)
    : path_(std::move(path)), file_(std::move(file)) {
  const Reader in = reader(file_.bytes());
  const std::vector<FoundSection> stored = find_sections(in, file_.bytes(), suffix);
  expanded_.resize(stored.size());
  for (const FoundSection& section : stored) sections_.*section.slot = section.data;
  support::parallel_for(stored.size(), [&](size_t index) {
    const FoundSection& section = stored[index];
    if (!section.is_compressed()) return;
    expanded_[index] = section.expand(in);
    sections_.*section.slot = {expanded_[index].get(), section.full_size};
    file_.release(section.data);
  });
}

void DwarfFile::release(Bytes part) const {
  const Bytes whole = file_.bytes();
  const auto offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data());
  if (offset < whole.size()) file_.release(part);
}

uint64_t lowest_code_address(const elf::Binary& binary) {
  uint64_t lowest = UINT64_MAX;
  for (const elf::Section& section : binary.sections()) {
    if (section.is_code()) lowest = std::min(lowest, section.sh_addr);
  }
  return lowest;
}

Extent read_extent(Reader& in) {
  const uint32_t length = in.u32();
  const Extent extent = length == UINT32_MAX ? Extent{in.u64(), 8} : Extent{length, 4};
  in.checked_count(extent.length, 1);
  return extent;
}

}  // namespace temper::dwarf
