// A debug file has the headers of its binary's loaded sections, but not their bytes, notes aside.
// Debuggers pair the two by name, and take any difference in address for a relocation.

#include "rewrite/debug/debug_file.h"

#include <zlib.h>

#include <filesystem>

#include "elf/debug_file.h"
#include "rewrite/identity.h"
#include "rewrite/symbol_table.h"

namespace temper::rewrite {
namespace {

class DebugFileWriter {
 public:
  DebugFileWriter(const elf::Binary& file, const LoadedImage& loaded)
      : file_(file), loaded_(loaded), sections_(file), image_(file) {}

  // Returns the checksum.
  uint32_t write(const Additions& additions, Descriptions& descriptions,
                 support::OutputFile& output) && {
    image_.extend_to(sizeof(Elf64_Ehdr) + bytes_of(loaded_.segments).size());
    mirror_old_sections();
    name_copies(file_, additions, mirror_new_sections(), sections_);
    descriptions.add_to(file_, sections_);
    anchor_shared_file();
    lay_out_headers();

    uint32_t checksum = 0;
    image_.emit([&](support::Bytes bytes) {
      checksum = crc32_z(checksum, bytes.data(), bytes.size());
      output.write(bytes);
    });
    return checksum;
  }

 private:
  void mirror_old_sections() {
    const std::vector<uint64_t> build_ids = build_id_addresses(file_);
    for (size_t index = 0; index < file_.sections().size(); ++index) {
      const elf::Section& section = file_.sections()[index];
      if (!section.is_loaded()) continue;
      Elf64_Shdr& header = sections_.headers()[index];
      const elf::Section* same = loaded_.original.find_section(section.name);
      if (same != nullptr && same->sh_addr == section.sh_addr) {
        const Elf64_Shdr& now =
            loaded_.sections.headers()[same - loaded_.original.sections().data()];
        header.sh_addr = now.sh_addr;
        if (now.sh_name != same->sh_name) sections_.retire(section.name);
      }
      if (header.sh_type != SHT_NOTE) {
        empty(header);
        continue;
      }
      header.sh_offset = image_.append(file_.contents(section), alignof(uint64_t));
      for (const uint64_t address : build_ids) {
        if (!section.range().contains(address)) continue;
        if (file_.build_id() != loaded_.original.build_id()) continue;
        image_.overlay(header.sh_offset + (address - section.sh_addr), loaded_.build_id);
      }
    }
  }

  // Returns the index that the first code section has here.
  uint16_t mirror_new_sections() {
    const size_t old_count = loaded_.original.sections().size();
    const size_t first = sections_.headers().size();
    for (Elf64_Shdr header : std::span(loaded_.sections.headers()).subspan(old_count)) {
      empty(header);
      sections_.add(loaded_.sections.name_of(header), header);
    }
    return first + (loaded_.first_code_section - old_count);
  }

  void empty(Elf64_Shdr& header) const {
    header.sh_type = SHT_NOBITS;
    header.sh_offset = image_.size();
  }

  // The path of a dwz file may count from the old debug file's folder.
  void anchor_shared_file() {
    const elf::Section* link = file_.find_section(".gnu_debugaltlink");
    if (link == nullptr) return;
    support::Reader in = file_.reader(file_.contents(*link));
    if (in.c_string().starts_with('/')) return;
    support::Writer out;
    out.c_string(std::filesystem::canonical(*elf::find_shared_debug_file(file_, {})).string());
    out.bytes(in.bytes(in.remaining()));
    dwarf::SectionContents contents{std::string(link->name)};
    contents.append(out.release());
    sections_.set_contents(std::move(contents));
  }

  void lay_out_headers() {
    Elf64_Ehdr header = file_.header();
    sections_.lay_out(image_, header);
    header.e_phoff = sizeof(Elf64_Ehdr);
    header.e_phentsize = sizeof(Elf64_Phdr);
    header.e_phnum = loaded_.segments.size();
    support::Writer out;
    out.write(header);
    for (Elf64_Phdr segment : loaded_.segments) {
      segment.p_filesz = 0;
      segment.p_offset = segment.p_vaddr % std::max<uint64_t>(segment.p_align, 1);
      // These would have to be in the file.
      if (segment.p_type == PT_PHDR || segment.p_type == PT_INTERP) segment = {};
      out.write(segment);
    }
    image_.overlay(0, image_.keep(out.view()));
  }

  const elf::Binary& file_;
  const LoadedImage& loaded_;
  SectionTable sections_;
  FileImage image_;
};

}  // namespace

dwarf::SectionContents write_debug_file(const SeparateDebugInfo& separate,
                                        const LoadedImage& loaded, const Additions& additions,
                                        Descriptions& descriptions) {
  constexpr mode_t kReadAndWrite = 0666;
  separate.output.set_mode(separate.original.file().mode_for_copy() & kReadAndWrite);
  support::Writer out;
  out.c_string(separate.name);
  out.align(sizeof(uint32_t));
  out.u32(
      DebugFileWriter(separate.original, loaded).write(additions, descriptions, separate.output));
  dwarf::SectionContents link{std::string(kDebugLinkSection)};
  link.append(out.release());
  return link;
}

}  // namespace temper::rewrite
