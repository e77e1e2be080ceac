// The output is the original's loaded bytes, patched but in place; then the new segments; then the
// sections that are not loaded.

#include "rewrite/elf_writer.h"

#include <algorithm>

#include "elf/dynamic.h"
#include "elf/undo_record.h"
#include "rewrite/debug/debug_file.h"
#include "rewrite/debug/descriptions.h"
#include "rewrite/debug/probes.h"
#include "rewrite/header_room.h"
#include "rewrite/identity.h"
#include "rewrite/symbol_table.h"

namespace temper::rewrite {
namespace {

using support::align_up;
using support::Bytes;

constexpr size_t kNewSegments = 4;  // zeros, code, constants, and the unwind search table
// patchelf 0.14 adds headers in place, over whatever follows.
constexpr size_t kSpareHeaders = 2;
constexpr uint64_t kMovedAlignment = 64;

class ElfWriter {
 public:
  ElfWriter(const elf::Binary& binary, const Additions& additions)
      : binary_(binary),
        additions_(additions),
        headers_size_(sizeof(Elf64_Ehdr) +
                      (binary.segments().size() + kNewSegments + kSpareHeaders) *
                          sizeof(Elf64_Phdr)),
        room_(make_header_room(binary, headers_size_)),
        header_(binary.header()),
        segments_(binary.segments()),
        sections_(binary),
        image_(binary),
        descriptions_(binary, additions) {}

  uint64_t write(support::OutputFile& file, const SeparateDebugInfo* separate) && {
    lay_out_original();
    lay_out_new_segments(record_for_undoing(separate));
    for (const Patch& patch : additions_.patches) overwrite(patch.address, patch.bytes);
    cover_hole_after_headers();
    const Bytes build_id = image_.keep(derive_build_id(binary_, additions_));
    for (const uint64_t address : build_id_addresses(binary_)) overwrite(address, build_id);
    describe_copies(separate, build_id);
    sections_.lay_out(image_, header_);
    lay_out_headers();
    image_.emit([&](Bytes bytes) { file.write(bytes); });
    return image_.size();
  }

 private:
  void lay_out_original() {
    uint64_t end = 0;
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_filesz != 0) end = std::max(end, segment.p_offset + segment.p_filesz);
    }
    image_.place(room_.prepended, binary_.bytes().first(end));
    image_.extend_to(headers_size_);

    Elf64_Phdr& first = *std::ranges::find(segments_, uint32_t{PT_LOAD}, &Elf64_Phdr::p_type);
    if (room_.prepended != 0) {
      for (Elf64_Shdr& section : std::span(sections_.headers()).subspan(1))
        section.sh_offset += room_.prepended;
      for (Elf64_Phdr& segment : segments_) {
        if (segment.p_memsz != 0 && &segment != &first) segment.p_offset += room_.prepended;
        if (segment.p_type == PT_LOAD) segment.p_align = kPageSize;
      }
      first.p_paddr = first.p_vaddr -= room_.prepended;
    }
    first.p_filesz = std::max(first.p_filesz + room_.prepended, headers_size_);
    first.p_memsz = std::max(first.p_memsz + room_.prepended, headers_size_);
  }

  elf::UndoRecord record_for_undoing(const SeparateDebugInfo* separate) const {
    elf::UndoRecord undo{
        .identity = elf::identity_of(binary_),
        .checksum = elf::checksum_of(binary_),
        .segments_offset = binary_.header().e_phoff,
        .segments = binary_.segments(),
        .moved = room_.moved,
        .adds_symbols = binary_.find_section(".symtab") == nullptr && separate == nullptr};
    if (const elf::Section* probes = binary_.find_section(kProbeSection)) {
      undo.probes = binary_.contents(*probes);
    }
    const auto save = [&](uint64_t address, uint64_t size) {
      const Bytes old = binary_.bytes_from(address);
      if (!old.empty()) undo.saved.push_back({address, old.first(std::min(size, old.size()))});
    };
    for (const Patch& patch : additions_.patches) save(patch.address, patch.bytes.size());
    for (const uint64_t address : build_id_addresses(binary_)) {
      save(address, binary_.build_id().size() / 2);
    }
    if (room_.moved.size() != 0) {
      const Elf64_Phdr& dynamic = *binary_.find_segment(PT_DYNAMIC);
      save(dynamic.p_vaddr, dynamic.p_filesz);
    }
    std::ranges::sort(undo.saved, {}, &elf::UndoRecord::Saved::address);
    for (const CopiedCode& copy : additions_.copies) {
      if (!copy.starts_own_copy()) continue;
      undo.entries.push_back({copy.function, copy.code.begin, copy.code.begin + copy.direct_entry});
    }
    std::ranges::stable_sort(undo.entries, {}, &elf::UndoRecord::Entry::copy);
    return undo;
  }

  void lay_out_new_segments(elf::UndoRecord undo) {
    const uint64_t base = additions_.code.front().address;
    const uint64_t base_offset = align_up(image_.size(), kPageSize);
    const auto offset_of = [&](uint64_t address) { return address - base + base_offset; };
    const auto segment = [&](uint32_t type, uint32_t flags, uint64_t begin, uint64_t end) {
      const uint64_t alignment = type == PT_LOAD ? kPageSize : sizeof(uint32_t);
      return Elf64_Phdr{type,  flags,       offset_of(begin), begin,
                        begin, end - begin, end - begin,      alignment};
    };
    if (const support::AddressRange zeroed = additions_.zeroed; zeroed.size() != 0) {
      sections_.add(".bss.temper", {0, SHT_NOBITS, SHF_ALLOC | SHF_WRITE, zeroed.begin, base_offset,
                                    zeroed.size(), 0, 0, kPageSize});
      add_load({PT_LOAD, PF_R | PF_W, base_offset, zeroed.begin, zeroed.begin, 0, zeroed.size(),
                kPageSize});
    }
    first_code_section_ = sections_.headers().size();
    for (const NewSection& code : additions_.code)
      add_section(code, SHF_EXECINSTR, offset_of(code.address));
    add_load(segment(PT_LOAD, PF_R | PF_X, base, additions_.code.back().end()));

    const uint64_t constants = align_up(additions_.code.back().end(), kPageSize);
    uint64_t end = constants;
    for (const NewSection& section : additions_.constants) {
      add_section(section, 0, offset_of(section.address));
      end = section.end();
      if (section.name != ".eh_frame_hdr") continue;
      std::erase_if(segments_, [](const Elf64_Phdr& old) { return old.p_type == PT_GNU_EH_FRAME; });
      segments_.push_back(segment(PT_GNU_EH_FRAME, PF_R, section.address, end));
    }
    origin_map_ = {elf::kOriginMapSection, end, 1, elf::encode_origin_map(descriptions_.origins())};
    add_section(origin_map_, 0, offset_of(end));
    undo_ = {elf::kUndoSection, origin_map_.end(), 1, elf::encode_undo_record(undo)};
    end = undo_.end();
    undo.moved_to = end + (room_.moved.begin - end) % kMovedAlignment;
    undo_.bytes = elf::encode_undo_record(undo);
    add_section(undo_, 0, offset_of(undo_.address));
    if (room_.moved.size() != 0) {
      move_tables(undo.moved_to, offset_of(undo.moved_to));
      end = undo.moved_to + room_.moved.size();
    }
    add_load(segment(PT_LOAD, PF_R, constants, end));
  }

  void add_load(const Elf64_Phdr& load) {
    const auto last = std::find_if(segments_.rbegin(), segments_.rend(),
                                   [](const Elf64_Phdr& each) { return each.p_type == PT_LOAD; });
    segments_.insert(last.base(), load);
  }

  void add_section(const NewSection& section, uint64_t flags, uint64_t offset) {
    sections_.retire(section.name);
    sections_.add(section.name, {.sh_type = SHT_PROGBITS,
                                 .sh_flags = SHF_ALLOC | flags,
                                 .sh_addr = section.address,
                                 .sh_offset = offset,
                                 .sh_size = section.bytes.size(),
                                 .sh_addralign = section.alignment});
    image_.place(offset, section.bytes);
  }

  void move_tables(uint64_t address, uint64_t offset) {
    const support::AddressRange moved = room_.moved;
    moved_offset_ = offset;
    image_.place(offset, binary_.bytes_from(moved.begin).first(moved.size()));
    for (Elf64_Shdr& section : sections_.headers()) {
      if ((section.sh_flags & SHF_ALLOC) == 0 || !moved.contains(section.sh_addr)) continue;
      section.sh_offset = section.sh_addr - moved.begin + offset;
      section.sh_addr += address - moved.begin;
    }
    for (Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD || !moved.contains(segment.p_vaddr)) continue;
      segment.p_offset = segment.p_vaddr - moved.begin + offset;
      segment.p_paddr = segment.p_vaddr += address - moved.begin;
    }
    std::vector<Elf64_Dyn> dynamic = elf::read_dynamic(binary_);
    for (Elf64_Dyn& entry : dynamic) {
      if (locates_movable_table(entry.d_tag) && moved.contains(entry.d_un.d_ptr)) {
        entry.d_un.d_ptr += address - moved.begin;
      }
    }
    overwrite(binary_.find_segment(PT_DYNAMIC)->p_vaddr, image_.keep(bytes_of(dynamic)));
  }

  // patchelf 0.14 would move the dynamic section into a hole, where it is not writable.
  void cover_hole_after_headers() {
    if (binary_.is_position_independent() || room_.moved.size() == 0) return;
    const uint64_t base = binary_.find_segment(PT_LOAD)->p_vaddr;
    if (room_.moved.end <= base + headers_size_) return;
    sections_.add(".unused.temper",
                  {0, SHT_PROGBITS, SHF_ALLOC, base + headers_size_, headers_size_,
                   room_.moved.end - base - headers_size_, 0, 0, 1});
  }

  void overwrite(uint64_t address, Bytes bytes) {
    if (room_.moved.contains(address)) {
      image_.overlay(address - room_.moved.begin + moved_offset_, bytes);
    } else if (const std::optional<uint64_t> offset = binary_.offset_of(address)) {
      image_.overlay(*offset + room_.prepended, bytes);
    }
  }

  void describe_copies(const SeparateDebugInfo* separate, Bytes build_id) {
    if (separate != nullptr) {
      const LoadedImage loaded{binary_, segments_, sections_, first_code_section_, build_id};
      sections_.set_contents(write_debug_file(*separate, loaded, additions_, descriptions_));
    } else {
      // The file that it names would pass its checksum, and put breakpoints inside patches.
      sections_.retire(kDebugLinkSection);
    }
    if (binary_.find_section(".symtab") != nullptr) {
      name_copies(binary_, additions_, first_code_section_, sections_);
    } else if (separate == nullptr) {
      name_exported_copies(binary_, additions_, first_code_section_, sections_);
    }
    descriptions_.add_to(binary_, sections_);
    dwarf::SectionContents note{std::string(kOriginNoteSection)};
    note.append(origin_note(binary_));
    sections_.set_contents(std::move(note), SHT_NOTE);
  }

  void lay_out_headers() {
    header_.e_phoff = sizeof(Elf64_Ehdr);
    header_.e_phnum = segments_.size();
    const uint64_t base =
        std::ranges::find(segments_, uint32_t{PT_LOAD}, &Elf64_Phdr::p_type)->p_vaddr;
    for (Elf64_Phdr& segment : segments_) {
      if (segment.p_type != PT_PHDR) continue;
      segment.p_offset = header_.e_phoff;
      segment.p_paddr = segment.p_vaddr = base + header_.e_phoff;
      segment.p_filesz = segment.p_memsz = bytes_of(segments_).size();
    }
    support::Writer headers;
    headers.write(header_);
    headers.bytes(bytes_of(segments_));
    headers.align(headers_size_);
    image_.overlay(0, image_.keep(headers.view()));
  }

  const elf::Binary& binary_;
  const Additions& additions_;
  uint64_t headers_size_;
  HeaderRoom room_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  SectionTable sections_;
  FileImage image_;
  Descriptions descriptions_;
  NewSection origin_map_;
  NewSection undo_;
  uint16_t first_code_section_ = 0;
  uint64_t moved_offset_ = 0;
};

}  // namespace

uint64_t first_free_address(const elf::Binary& binary) {
  uint64_t end = 0;
  for (const Elf64_Phdr& segment : binary.segments()) {
    if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_vaddr + segment.p_memsz);
  }
  return align_up(end, kPageSize);
}

uint64_t write_elf(const elf::Binary& binary, const Additions& additions, support::OutputFile& file,
                   const SeparateDebugInfo* separate) {
  file.set_mode(binary.file().mode_for_copy());
  return ElfWriter(binary, additions).write(file, separate);
}

}  // namespace temper::rewrite
