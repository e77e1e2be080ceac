// The output is the original's loaded bytes, patched but in place; then the new segments; then the
// sections that are not loaded. Section headers are only appended, so every index stays valid.

#include "rewrite/elf_writer.h"

#include <absl/strings/escaping.h>
#include <md5.h>

#include <algorithm>
#include <deque>

#include "elf/dynamic.h"
#include "rewrite/header_room.h"
#include "rewrite/symbol_table.h"
#include "support/error.h"
#include "support/writer.h"

namespace temper::rewrite {
namespace {

using support::align_up;
using support::Bytes;

constexpr size_t kNewSegments = 4;  // zeros, code, constants, and the unwind search table
// patchelf 0.14 adds headers in place, over whatever follows.
constexpr size_t kSpareHeaders = 2;
constexpr uint64_t kMovedAlignment = 64;
constexpr uint32_t kOriginNoteType = 1;
constexpr size_t kCopyChunk = 1 << 20;

template <class T>
Bytes bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)};
}

// Bytes and where they go in the output.
struct Piece {
  uint64_t offset;
  Bytes bytes;
};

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
        sections_(binary.sections().begin(), binary.sections().end()) {
    constexpr size_t kMostNewSections = 16;
    if (header_.e_shnum == 0 || sections_.size() + kMostNewSections >= SHN_LORESERVE) {
      support::fail("{}: has too many sections; link it without --unique or --emit-relocs",
                    binary.path());
    }
    names_.bytes(binary.contents(binary.sections()[header_.e_shstrndx]));
  }

  uint64_t write(support::OutputFile& file) && {
    lay_out_original();
    lay_out_new_segments();
    for (const Patch& patch : additions_.patches) overwrite(patch.address, patch.bytes);
    cover_hole_after_headers();
    replace_build_id();
    lay_out_unloaded_sections();
    lay_out_headers();
    return emit(file);
  }

 private:
  void lay_out_original() {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_filesz != 0) end_ = std::max(end_, segment.p_offset + segment.p_filesz);
    }
    pieces_.push_back({room_.prepended, binary_.bytes().first(end_)});
    end_ = std::max(end_ + room_.prepended, headers_size_);

    Elf64_Phdr& first = *std::ranges::find(segments_, uint32_t{PT_LOAD}, &Elf64_Phdr::p_type);
    if (room_.prepended != 0) {
      for (Elf64_Shdr& section : std::span(sections_).subspan(1))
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

  void lay_out_new_segments() {
    const uint64_t base = additions_.code.front().address;
    const uint64_t base_offset = align_up(end_, kPageSize);
    const auto offset_of = [&](uint64_t address) { return address - base + base_offset; };
    const auto segment = [&](uint32_t type, uint32_t flags, uint64_t begin, uint64_t end) {
      const uint64_t alignment = type == PT_LOAD ? kPageSize : sizeof(uint32_t);
      return Elf64_Phdr{type,  flags,       offset_of(begin), begin,
                        begin, end - begin, end - begin,      alignment};
    };
    if (const support::AddressRange zeroed = additions_.zeroed; zeroed.size() != 0) {
      sections_.push_back({add_name("", ".bss.temper"), SHT_NOBITS, SHF_ALLOC | SHF_WRITE,
                           zeroed.begin, base_offset, zeroed.size(), 0, 0, kPageSize});
      add_load({PT_LOAD, PF_R | PF_W, base_offset, zeroed.begin, zeroed.begin, 0, zeroed.size(),
                kPageSize});
    }
    first_code_section_ = sections_.size();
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
    if (room_.moved.size() != 0) {
      const uint64_t address = end + (room_.moved.begin - end) % kMovedAlignment;
      move_tables(address, offset_of(address));
      end = address + room_.moved.size();
    }
    if (end != constants) add_load(segment(PT_LOAD, PF_R, constants, end));
    end_ = offset_of(end);
  }

  void add_load(const Elf64_Phdr& load) {
    const auto last = std::find_if(segments_.rbegin(), segments_.rend(),
                                   [](const Elf64_Phdr& each) { return each.p_type == PT_LOAD; });
    segments_.insert(last.base(), load);
  }

  uint32_t add_name(std::string_view prefix, std::string_view name) {
    const auto offset = static_cast<uint32_t>(names_.size());
    names_.bytes(support::as_bytes(prefix));
    names_.c_string(name);
    return offset;
  }

  void add_section(const NewSection& section, uint64_t flags, uint64_t offset) {
    if (const elf::Section* old = binary_.find_section(section.name)) {
      Elf64_Shdr& renamed = sections_[old - binary_.sections().data()];
      renamed.sh_name = add_name(".original", section.name);
      renamed.sh_type = SHT_PROGBITS;
    }
    sections_.push_back({.sh_name = add_name("", section.name),
                         .sh_type = SHT_PROGBITS,
                         .sh_flags = SHF_ALLOC | flags,
                         .sh_addr = section.address,
                         .sh_offset = offset,
                         .sh_size = section.bytes.size(),
                         .sh_addralign = section.alignment});
    pieces_.push_back({offset, section.bytes});
  }

  void move_tables(uint64_t address, uint64_t offset) {
    const support::AddressRange moved = room_.moved;
    moved_offset_ = offset;
    pieces_.push_back({offset, binary_.bytes_from(moved.begin).first(moved.size())});
    for (Elf64_Shdr& section : sections_) {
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
    overwrite(binary_.find_segment(PT_DYNAMIC)->p_vaddr, keep(bytes_of(dynamic)));
  }

  // patchelf 0.14 would move the dynamic section into a hole, where it is not writable.
  void cover_hole_after_headers() {
    if (binary_.is_position_independent() || room_.moved.size() == 0) return;
    const uint64_t base = binary_.find_segment(PT_LOAD)->p_vaddr;
    if (room_.moved.end <= base + headers_size_) return;
    sections_.push_back({add_name("", ".unused.temper"), SHT_PROGBITS, SHF_ALLOC,
                         base + headers_size_, headers_size_,
                         room_.moved.end - base - headers_size_, 0, 0, 1});
  }

  void overwrite(uint64_t address, Bytes bytes) {
    if (room_.moved.contains(address)) {
      overlays_.push_back({address - room_.moved.begin + moved_offset_, bytes});
    } else if (const std::optional<uint64_t> offset = binary_.offset_of(address)) {
      overlays_.push_back({*offset + room_.prepended, bytes});
    }
  }

  // Profilers and debuggers cache by build id, so different code must not keep the old one.
  void replace_build_id() {
    for (const elf::Section& section : binary_.sections()) {
      if (section.sh_type != SHT_NOTE || !section.is_loaded()) continue;
      for (const elf::Note& note : binary_.notes(section)) {
        if (note.owner != "GNU" || note.type != NT_GNU_BUILD_ID) continue;
        const uint64_t address =
            section.sh_addr + (note.data.data() - binary_.contents(section).data());
        overwrite(address, keep(derive_build_id(note.data)));
      }
    }
  }

  std::vector<uint8_t> derive_build_id(Bytes original) const {
    MD5_CTX hash;
    MD5Init(&hash);
    for (const NewSection& code : additions_.code)
      MD5Update(&hash, code.bytes.data(), code.bytes.size());
    for (const Patch& patch : additions_.patches)
      MD5Update(&hash, patch.bytes.data(), patch.bytes.size());
    std::vector<uint8_t> id;
    while (id.size() < original.size()) {
      MD5Update(&hash, original.data(), original.size());
      MD5_CTX finished = hash;
      id.resize(id.size() + MD5_DIGEST_LENGTH);
      MD5Final(&id[id.size() - MD5_DIGEST_LENGTH], &finished);
    }
    id.resize(original.size());
    return id;
  }

  void lay_out_unloaded_sections() {
    const std::vector<elf::Section>& old = binary_.sections();
    std::vector<std::vector<Bytes>> contents(sections_.size());
    for (size_t index = 1; index < old.size(); ++index) {
      // These number the symbols, and describe code that is no longer the code that runs.
      const bool is_stale = old[index].sh_type == SHT_RELA || old[index].name == ".llvm_addrsig";
      if (!is_stale) contents[index] = {binary_.contents(old[index])};
    }
    const auto table = std::ranges::find(old, uint32_t{SHT_SYMTAB}, &elf::Section::sh_type);
    if (table != old.end() && table->sh_link != header_.e_shstrndx) {
      symbols_ = extend_symbol_table(binary_, *table, additions_, first_code_section_);
      sections_[table - old.begin()].sh_info = symbols_.local_count;
      contents[table - old.begin()] = {symbols_.symbols};
      contents[table->sh_link].emplace_back(symbols_.more_names);
    }
    sections_.push_back(
        {.sh_name = add_name("", kOriginNoteSection), .sh_type = SHT_NOTE, .sh_addralign = 4});
    contents.push_back({keep(origin_note())});
    contents[header_.e_shstrndx] = {names_.view()};

    for (size_t index = 1; index < sections_.size(); ++index) {
      Elf64_Shdr& section = sections_[index];
      if ((section.sh_flags & SHF_ALLOC) != 0 || section.sh_type == SHT_NOBITS) continue;
      section.sh_offset = end_ =
          align_up(end_, std::clamp<uint64_t>(section.sh_addralign, 1, kPageSize));
      for (const Bytes bytes : contents[index]) append(bytes);
      section.sh_size = end_ - section.sh_offset;
    }
  }

  std::vector<uint8_t> origin_note() const {
    constexpr std::string_view kOwner = "temper";
    const std::string id = absl::HexStringToBytes(binary_.build_id());
    support::Writer note;
    note.write(Elf64_Nhdr{kOwner.size() + 1, static_cast<uint32_t>(id.size()), kOriginNoteType});
    note.c_string(kOwner);
    note.align(4);
    note.bytes(support::as_bytes(id));
    note.align(4);
    return note.release();
  }

  void lay_out_headers() {
    header_.e_shoff = end_ = align_up(end_, alignof(Elf64_Shdr));
    header_.e_shnum = sections_.size();
    append(bytes_of(sections_));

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
    overlays_.push_back({0, keep(headers.view())});
  }

  void append(Bytes bytes) {
    if (!bytes.empty()) pieces_.push_back({end_, bytes});
    end_ += bytes.size();
  }

  Bytes keep(Bytes bytes) { return kept_.emplace_back(bytes.begin(), bytes.end()); }

  // Goes through a small buffer, so that neither file is ever resident as a whole.
  uint64_t emit(support::OutputFile& file) {
    std::ranges::sort(overlays_, {}, &Piece::offset);
    std::vector<uint8_t> buffer;
    std::array<std::span<const Piece>, 2> layers{pieces_, overlays_};
    for (uint64_t begin = 0; begin < end_; begin += kCopyChunk) {
      buffer.assign(std::min(kCopyChunk, end_ - begin), 0);
      for (std::span<const Piece>& layer : layers) fill(buffer, begin, layer);
      file.write(buffer);
    }
    return end_;
  }

  // Copies what falls in the buffer, and drops the pieces that end there.
  void fill(std::vector<uint8_t>& buffer, uint64_t begin, std::span<const Piece>& pieces) const {
    for (; !pieces.empty() && pieces.front().offset < begin + buffer.size();
         pieces = pieces.subspan(1)) {
      const Piece& piece = pieces.front();
      const uint64_t from = std::max(begin, piece.offset);
      const Bytes rest = piece.bytes.subspan(std::min(from - piece.offset, piece.bytes.size()));
      const Bytes part = rest.first(std::min(rest.size(), begin + buffer.size() - from));
      std::ranges::copy(part, &buffer[from - begin]);
      binary_.file().release(part);
      if (part.size() < rest.size()) return;
    }
  }

  const elf::Binary& binary_;
  const Additions& additions_;
  uint64_t headers_size_;
  HeaderRoom room_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  std::vector<Elf64_Shdr> sections_;
  support::Writer names_;
  SymbolTable symbols_;
  uint16_t first_code_section_ = 0;
  uint64_t moved_offset_ = 0;
  uint64_t end_ = 0;
  std::vector<Piece> pieces_;  // in order
  std::vector<Piece> overlays_;
  std::deque<std::vector<uint8_t>> kept_;
};

}  // namespace

uint64_t first_free_address(const elf::Binary& binary) {
  uint64_t end = 0;
  for (const Elf64_Phdr& segment : binary.segments()) {
    if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_vaddr + segment.p_memsz);
  }
  return align_up(end, kPageSize);
}

uint64_t write_elf(const elf::Binary& binary, const Additions& additions,
                   support::OutputFile& file) {
  file.set_mode(binary.file().mode_for_copy());
  return ElfWriter(binary, additions).write(file);
}

}  // namespace temper::rewrite
