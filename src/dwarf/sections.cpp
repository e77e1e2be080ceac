#include "dwarf/sections.h"

#include <libdeflate.h>
#include <libelf.h>
#include <zstd.h>

#include "support/error.h"
#include "support/parallel.h"

namespace temper::dwarf {
namespace {

using support::Bytes;
using support::Reader;

constexpr uint32_t kCompressedByZstd = 2;  // ELFCOMPRESS_ZSTD, which glibc 2.36 lacks
// Deflate cannot shrink data by more than 1032 to 1; real DWARF gets about 4 to 1 from either
// codec.
constexpr uint64_t kMostCompression = 1032;

constexpr std::pair<std::string_view, Bytes Sections::*> kWanted[] = {
    {"info", &Sections::info},         {"abbrev", &Sections::abbrev},
    {"str", &Sections::str},           {"str_offsets", &Sections::str_offsets},
    {"line", &Sections::line},         {"line_str", &Sections::line_str},
    {"addr", &Sections::addr},         {"ranges", &Sections::ranges},
    {"rnglists", &Sections::rnglists}, {"cu_index", &Sections::cu_index},
};

struct StoredSection {
  Bytes Sections::* slot = nullptr;
  Bytes data;
  uint32_t compression = 0;
  uint64_t full_size = 0;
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

void read_compression(StoredSection& section, Reader in, std::string_view name, uint64_t flags) {
  if ((flags & SHF_COMPRESSED) != 0) {
    const auto header = in.read<Elf64_Chdr>();
    section.compression = header.ch_type;
    section.full_size = header.ch_size;
  } else if (name.starts_with(".z")) {
    section.compression = ELFCOMPRESS_ZLIB;
    section.full_size = __builtin_bswap64(in.seek(4).u64());
  }
  section.data = in.bytes(in.remaining());
  if (section.full_size / kMostCompression > section.data.size()) {
    in.fail_damaged("a compressed debug section has an impossible size");
  }
}

// elf::Binary takes only linked programs, and .dwo and dwz files are objects.
std::vector<StoredSection> find_sections(Reader in, Bytes image, std::string_view suffix) {
  elf_version(EV_CURRENT);
  char* start = const_cast<char*>(support::as_text(image).data());
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_memory(start, image.size()), elf_end);
  size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0) in.fail_damaged("no ELF sections");

  std::vector<StoredSection> found;
  for (Elf_Scn* at = nullptr; (at = elf_nextscn(elf.get(), at)) != nullptr;) {
    const Elf64_Shdr* header = elf64_getshdr(at);
    const char* name = header != nullptr ? elf_strptr(elf.get(), names, header->sh_name) : nullptr;
    if (name == nullptr) in.fail_damaged("a section has no name");
    Bytes Sections::* slot = slot_for(name, suffix);
    if (slot == nullptr || header->sh_type == SHT_NOBITS) continue;
    // Type units may have sections of the same name, which come before the main one.
    std::erase_if(found, [&](const StoredSection& earlier) { return earlier.slot == slot; });
    read_compression(found.emplace_back(StoredSection{slot}),
                     in.seek(header->sh_offset).take(header->sh_size), name, header->sh_flags);
  }
  return found;
}

bool expand(const StoredSection& section, uint8_t* to) {
  const Bytes from = section.data;
  if (section.compression == kCompressedByZstd) {
    return ZSTD_decompress(to, section.full_size, from.data(), from.size()) == section.full_size;
  }
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> codec(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  return section.compression == ELFCOMPRESS_ZLIB &&
         libdeflate_zlib_decompress(codec.get(), from.data(), from.size(), to, section.full_size,
                                    nullptr) == LIBDEFLATE_SUCCESS;
}

}  // namespace

DwarfFile::DwarfFile(std::string path, support::MappedFile file, std::string_view suffix)
    : path_(std::move(path)), file_(std::move(file)) {
  const Reader in = reader(file_.bytes());
  const std::vector<StoredSection> stored = find_sections(in, file_.bytes(), suffix);
  expanded_.resize(stored.size());
  for (const StoredSection& section : stored) sections_.*section.slot = section.data;
  support::parallel_for(stored.size(), [&](size_t index) {
    const StoredSection& section = stored[index];
    if (section.compression == 0) return;
    expanded_[index] = std::make_unique_for_overwrite<uint8_t[]>(section.full_size);
    if (!expand(section, expanded_[index].get())) {
      in.fail_damaged("a debug section cannot be decompressed");
    }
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

Extent read_extent(Reader& in) {
  const uint32_t length = in.u32();
  const Extent extent = length == UINT32_MAX ? Extent{in.u64(), 8} : Extent{length, 4};
  in.checked_count(extent.length, 1);
  return extent;
}

}  // namespace temper::dwarf
