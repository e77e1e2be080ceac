#include "elf/binary.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace temper::elf {

using support::Bytes;
using support::fail;

Binary::Binary(std::string path, support::MappedFile file)
    : path_(std::move(path)), file_(std::move(file)) {}

Binary Binary::open_as(const std::string& path, const std::string& shown_path) {
  Binary binary(shown_path, support::MappedFile::open(path));
  binary.read_header();
  binary.read_sections();
  binary.read_segments();
  binary.read_build_id();
  return binary;
}

void Binary::read_header() {
  const std::string_view text = support::as_text(bytes());
  if (text.starts_with("#!")) {
    fail("{}: not an ELF file but a script; name the program that it starts", path_);
  }
  if (!text.starts_with(ELFMAG)) {
    fail("{}: not an ELF file; name an executable or a shared library", path_);
  }
  header_ = reader(bytes()).read<Elf64_Ehdr>();
  const bool known_machine = header_.e_machine == EM_X86_64 || header_.e_machine == EM_AARCH64;
  if (header_.e_ident[EI_CLASS] != ELFCLASS64 || header_.e_ident[EI_DATA] != ELFDATA2LSB ||
      !known_machine) {
    fail("{}: unsupported architecture (ELF machine {}, {}-bit); use an x86-64 or AArch64 build",
         path_, header_.e_machine, header_.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64);
  }
  if (header_.e_type != ET_EXEC && header_.e_type != ET_DYN) {
    fail("{}: an object or core file; name the linked executable or shared library", path_);
  }
}

void Binary::read_sections() {
  if (header_.e_shoff == 0) return;
  support::Reader in = reader(bytes());
  if (header_.e_shentsize != sizeof(Elf64_Shdr)) in.fail_damaged("wrong section header size");
  // Counts too large for the ELF header are kept in section 0.
  const auto first = in.seek(header_.e_shoff).read<Elf64_Shdr>();
  const uint64_t count = header_.e_shnum != 0 ? header_.e_shnum : first.sh_size;
  const uint32_t names = header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : first.sh_link;

  sections_.resize(in.seek(header_.e_shoff).checked_count(count, sizeof(Elf64_Shdr)));
  for (Section& section : sections_) static_cast<Elf64_Shdr&>(section) = in.read<Elf64_Shdr>();
  if (names >= sections_.size()) in.fail_damaged("the table of section names is missing");
  support::Reader strings = reader(contents(sections_[names]));
  for (Section& section : sections_) {
    section.name = strings.seek(section.sh_name).c_string();
    contents(section);
    if (section.range().end < section.sh_addr) in.fail_damaged("a section's addresses wrap");
  }
}

void Binary::read_segments() {
  support::Reader in = reader(bytes());
  if (header_.e_phnum == 0 || header_.e_phentsize != sizeof(Elf64_Phdr)) {
    in.fail_damaged("the program headers are missing");
  }
  in.seek(header_.e_phoff);
  for (unsigned i = 0; i < header_.e_phnum; ++i) segments_.push_back(in.read<Elf64_Phdr>());

  // Debug files keep the program's segments, but not their bytes.
  const bool is_debug_file = std::ranges::any_of(sections_, [](const Section& section) {
    return section.is_code() && section.sh_type == SHT_NOBITS;
  });
  for (Elf64_Phdr& segment : segments_) {
    if (is_debug_file && segment.p_type != PT_NOTE) segment.p_filesz = 0;
    if (segment.p_vaddr + segment.p_memsz < segment.p_vaddr) {
      in.fail_damaged("a segment's addresses wrap");
    }
    if (segment.p_filesz != 0 && !is_debug_file) in.seek(segment.p_offset).skip(segment.p_filesz);
  }
}

void Binary::read_build_id() {
  const auto search = [&](const std::vector<Note>& notes) {
    for (const Note& note : notes) {
      if (note.owner == "GNU" && note.type == NT_GNU_BUILD_ID) {
        build_id_ = support::to_hex(note.data);
      }
    }
  };
  for (const Section& section : sections_) {
    if (section.sh_type == SHT_NOTE && section.is_loaded()) search(notes(section));
  }
  if (!sections_.empty()) return;
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type != PT_NOTE) continue;
    const Bytes data = reader(bytes()).seek(segment.p_offset).bytes(segment.p_filesz);
    search(notes_in(data, segment.p_align));
  }
}

std::vector<Note> Binary::notes(const Section& section) const {
  return notes_in(contents(section), section.sh_addralign);
}

std::vector<Note> Binary::notes_in(Bytes data, uint64_t alignment) const {
  std::vector<Note> notes;
  support::Reader in = reader(data);
  const auto skip_padding = [&] {
    in.seek(std::min(support::align_up(in.offset(), alignment == 8 ? 8 : 4), data.size()));
  };
  while (in.remaining() >= sizeof(Elf64_Nhdr)) {
    const auto header = in.read<Elf64_Nhdr>();
    // Loaders ignore malformed notes, so programs that have them run.
    if (header.n_namesz > in.remaining()) break;
    const std::string_view owner = support::as_text(in.bytes(header.n_namesz));
    skip_padding();
    if (header.n_descsz > in.remaining()) break;
    notes.push_back({owner.substr(0, owner.find('\0')), header.n_type, in.bytes(header.n_descsz)});
    skip_padding();
  }
  return notes;
}

const Elf64_Phdr* Binary::find_segment(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found == segments_.end() ? nullptr : &*found;
}

const Section* Binary::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

const Section* Binary::section_at(uint64_t address) const {
  for (const Section& section : sections_) {
    // .tbss takes no room at its address.
    const bool is_tbss = section.sh_type == SHT_NOBITS && (section.sh_flags & SHF_TLS) != 0;
    if (section.is_loaded() && !is_tbss && section.range().contains(address)) return &section;
  }
  return nullptr;
}

Bytes Binary::contents(const Section& section) const {
  if (section.sh_type == SHT_NOBITS || section.sh_type == SHT_NULL) return {};
  return reader(bytes()).seek(section.sh_offset).bytes(section.sh_size);
}

const Elf64_Phdr* Binary::loaded_segment_at(uint64_t address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) return &segment;
  }
  return nullptr;
}

std::optional<uint64_t> Binary::offset_of(uint64_t address) const {
  const Elf64_Phdr* segment = loaded_segment_at(address);
  if (segment == nullptr) return std::nullopt;
  return address - segment->p_vaddr + segment->p_offset;
}

std::optional<uint64_t> Binary::address_of(uint64_t file_offset) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && file_offset - segment.p_offset < segment.p_filesz) {
      return file_offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return std::nullopt;
}

Bytes Binary::bytes_from(uint64_t address) const {
  const Elf64_Phdr* segment = loaded_segment_at(address);
  if (segment == nullptr) return {};
  return bytes().subspan(segment->p_offset, segment->p_filesz).subspan(address - segment->p_vaddr);
}

bool Binary::is_executable(uint64_t address) const {
  const Elf64_Phdr* segment = loaded_segment_at(address);
  return segment != nullptr && (segment->p_flags & PF_X) != 0;
}

}  // namespace temper::elf
