// The rewritten file may have been stripped or split since, so its bytes are found by address and
// by section name, never by their place in the file.

#include "elf/original.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>

#include "elf/original_symbols.h"
#include "support/descriptor.h"
#include "support/error.h"

namespace temper::elf {
namespace {

using support::Bytes;

constexpr std::string_view kRetiredPrefix = ".original";
constexpr uint64_t kMostAlignment = 4096;

template <class T>
Bytes view_of(std::span<const T> values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size_bytes()};
}

[[noreturn]] void fail_edited(const Binary& file) {
  support::fail(
      "{}: was edited after temper rewrote it, so its original cannot be recovered; use the "
      "original",
      file.path());
}

// An unnamed file, which costs no disk and needs no cleaning up. Gaps are zeros.
class MemoryFile {
 public:
  explicit MemoryFile(const Binary& source)
      : source_(source), file_(memfd_create("original", MFD_CLOEXEC)) {
    if (!file_ || fchmod(file_.get(), S_IRUSR) != 0) fail();
  }

  uint64_t size() const { return size_; }

  void write(uint64_t offset, Bytes bytes) {
    constexpr size_t kChunk = 1 << 20;
    size_ = std::max(size_, offset + bytes.size());
    while (!bytes.empty()) {
      const ssize_t written =
          pwrite(file_.get(), bytes.data(), std::min(bytes.size(), kChunk), offset);
      if (written <= 0) fail();
      source_.file().release(bytes.first(written));
      offset += written;
      bytes = bytes.subspan(written);
    }
  }

  // It passes for the source in messages, and for finding the files that lie beside that.
  Binary open() const {
    if (fchmod(file_.get(), source_.file().mode_for_copy() | S_IRUSR) != 0) fail();
    return Binary::open_as(fmt::format("/proc/self/fd/{}", file_.get()), source_.path());
  }

 private:
  [[noreturn]] void fail() const {
    support::fail_on_file(source_.path(), "hold its original in memory");
  }

  const Binary& source_;
  support::Descriptor file_;
  uint64_t size_ = 0;
};

class Recovery {
 public:
  // `file` is the rewritten binary or, given the `recovered` one, its debug file.
  Recovery(const Binary& file, const UndoRecord& undo, const DwarfRestorer& restore_dwarf,
           const Binary* recovered)
      : file_(file),
        undo_(undo),
        recovered_(recovered),
        keeps_dwarf_(restore_dwarf),
        header_(file.header()),
        segments_(undo.segments),
        out_(file) {
    const Section* record = file.find_section(kUndoSection);
    if (keeps_dwarf_) contents_ = restore_dwarf(file, {undo.first_added(), record->sh_addr});
  }

  Binary run() && {
    if (recovered_ == nullptr) restore_loaded_bytes();
    restore_segments();
    choose_sections();
    for (Section& section : std::span(sections_).subspan(1)) restore_header(section);
    restore_symbols();
    lay_out_sections();
    out_.write(0, view_of<Elf64_Ehdr>({&header_, 1}));
    return out_.open();
  }

 private:
  // In the original, which has to have `size` bytes there. The output holds all of those, so no
  // offset can be beyond its own size.
  uint64_t offset_of(uint64_t address, uint64_t size) const {
    for (const Elf64_Phdr& segment : undo_.segments) {
      const uint64_t distance = address - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && distance <= segment.p_filesz &&
          size <= segment.p_filesz - distance) {
        return checked(segment.p_offset + distance);
      }
    }
    fail_edited(file_);
  }

  uint64_t checked(uint64_t offset) const {
    if (offset > file_.bytes().size()) fail_edited(file_);
    return offset;
  }

  void copy(uint64_t address, uint64_t size, uint64_t offset) {
    const Bytes now = file_.bytes_from(address);
    out_.write(checked(offset), now.first(std::min<uint64_t>(now.size(), size)));
  }

  void restore_loaded_bytes() {
    for (const Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_LOAD) copy(segment.p_vaddr, segment.p_filesz, segment.p_offset);
    }
    if (const support::AddressRange moved = undo_.moved; moved.size() != 0) {
      copy(undo_.moved_to, moved.size(), offset_of(moved.begin, moved.size()));
    }
    for (const UndoRecord::Saved& saved : undo_.saved) {
      out_.write(offset_of(saved.address, saved.bytes.size()), saved.bytes);
    }
  }

  void restore_segments() {
    // execstack may have changed this since.
    const Elf64_Phdr* stack = file_.find_segment(PT_GNU_STACK);
    for (Elf64_Phdr& segment : segments_) {
      if (segment.p_type == PT_GNU_STACK && stack != nullptr) segment.p_flags = stack->p_flags;
    }
    header_.e_phoff = recovered_ == nullptr ? checked(undo_.segments_offset) : sizeof header_;
    header_.e_phnum = segments_.size();
    out_.write(header_.e_phoff, view_of<Elf64_Phdr>(segments_));
  }

  bool was_moved(const Section& section) const {
    return section.is_loaded() && section.sh_addr - undo_.moved_to < undo_.moved.size();
  }

  bool was_added(const Section& section) const {
    if (section.name.ends_with(".temper")) return true;
    if (section.is_loaded()) {
      return section.sh_addr >= undo_.first_added() && section.sh_size != 0 && !was_moved(section);
    }
    if (const auto old = contents_.find(section.name); old != contents_.end()) {
      return old->second.empty();
    }
    if (section.name.starts_with(".debug") || section.name.starts_with(".zdebug")) {
      return !keeps_dwarf_;
    }
    return undo_.adds_symbols && (section.name == ".symtab" || section.name == ".strtab");
  }

  void choose_sections() {
    if (file_.sections().size() >= SHN_LORESERVE || header_.e_shstrndx >= file_.sections().size()) {
      fail_edited(file_);
    }
    for (const Section& section : file_.sections()) {
      const bool stays = sections_.empty() || !was_added(section);
      new_index_.push_back(stays ? sections_.size() : 0);
      if (stays) sections_.push_back(section);
    }
    names_ = file_.contents(file_.sections()[header_.e_shstrndx]);
    header_.e_shstrndx = renumbered(header_.e_shstrndx);
  }

  uint32_t renumbered(uint32_t index) const {
    return index < new_index_.size() ? new_index_[index] : 0;
  }

  void restore_header(Section& section) {
    section.sh_link = renumbered(section.sh_link);
    if (section.sh_type == SHT_RELA || (section.sh_flags & SHF_INFO_LINK) != 0) {
      section.sh_info = renumbered(section.sh_info);
    }
    if (was_moved(section)) section.sh_addr += undo_.moved.begin - undo_.moved_to;
    if (section.name.starts_with(kRetiredPrefix) && section.name != kRetiredPrefix) {
      section.name.remove_prefix(kRetiredPrefix.size());
      section.sh_name = support::as_text(names_).find(std::string(section.name) + '\0');
    }
    if (section.name == ".note.stapsdt") contents_[".note.stapsdt"] = {undo_.probes};
  }

  // Names were only appended, so cutting off those that nothing uses any more leaves the old ones.
  void keep_name(uint32_t table, Bytes names, uint32_t offset) {
    const uint64_t end = offset + file_.reader(names).seek(offset).c_string().size() + 1;
    name_table_sizes_[table] = std::max(name_table_sizes_[table], end);
  }

  void restore_symbols() {
    for (const Section& section : sections_) keep_name(header_.e_shstrndx, names_, section.sh_name);
    const auto now = std::ranges::find(file_.sections(), uint32_t{SHT_SYMTAB}, &Section::sh_type);
    if (now == file_.sections().end() || was_added(*now)) return;
    symbols_ = original_symbols(file_, *now, undo_, new_index_);
    Section& table = sections_[new_index_[now - file_.sections().begin()]];
    table.sh_info = std::ranges::count(
        symbols_, STB_LOCAL, [](const Elf64_Sym& each) { return ELF64_ST_BIND(each.st_info); });
    contents_[std::string(table.name)] = {view_of<Elf64_Sym>(symbols_)};
    const Bytes names = file_.contents(file_.sections()[now->sh_link]);
    for (const Elf64_Sym& symbol : symbols_) keep_name(table.sh_link, names, symbol.st_name);
  }

  std::vector<Bytes> contents_of(uint32_t index) const {
    const Section& section = sections_[index];
    if (const auto size = name_table_sizes_.find(index); size != name_table_sizes_.end()) {
      return {file_.contents(section).first(size->second)};
    }
    if (const auto old = contents_.find(section.name); old != contents_.end()) return old->second;
    // A debug file repeats its binary's notes, the build id among them.
    const Section* same = section.is_loaded() ? recovered_->find_section(section.name) : nullptr;
    const bool is_note = same != nullptr && section.sh_type == SHT_NOTE;
    return {is_note ? recovered_->contents(*same) : file_.contents(section)};
  }

  void lay_out_sections() {
    const Elf64_Phdr* now = file_.find_segment(PT_LOAD);
    const auto before = std::ranges::find(segments_, uint32_t{PT_LOAD}, &Elf64_Phdr::p_type);
    if (now == nullptr || before == segments_.end()) fail_edited(file_);
    const uint64_t prepended = before->p_vaddr - now->p_vaddr;

    std::vector<Elf64_Shdr> headers{sections_.front()};
    for (uint32_t index = 1; index < sections_.size(); ++index) {
      Elf64_Shdr& header = headers.emplace_back(sections_[index]);
      if (header.sh_type == SHT_NOBITS) {
        header.sh_offset -= std::min(header.sh_offset, prepended);
      } else if (sections_[index].is_loaded() && recovered_ == nullptr) {
        header.sh_offset = header.sh_size == 0 ? std::min(header.sh_offset - prepended, out_.size())
                                               : offset_of(header.sh_addr, header.sh_size);
      } else {
        const uint64_t alignment = std::clamp<uint64_t>(header.sh_addralign, 1, kMostAlignment);
        header.sh_offset = support::align_up(out_.size(), alignment);
        out_.write(header.sh_offset, {});
        for (const Bytes part : contents_of(index)) out_.write(out_.size(), part);
        header.sh_size = out_.size() - header.sh_offset;
      }
    }
    header_.e_shoff = support::align_up(out_.size(), alignof(Elf64_Shdr));
    header_.e_shnum = headers.size();
    out_.write(header_.e_shoff, view_of<Elf64_Shdr>(headers));
  }

  const Binary& file_;
  const UndoRecord& undo_;
  const Binary* recovered_;
  bool keeps_dwarf_;
  Elf64_Ehdr header_;
  std::vector<Elf64_Phdr> segments_;
  // Those that stay. Their offsets and sizes are still the rewritten file's.
  std::vector<Section> sections_;
  std::vector<uint16_t> new_index_;
  Bytes names_;
  SectionViews contents_;
  std::map<uint32_t, uint64_t> name_table_sizes_;
  std::vector<Elf64_Sym> symbols_;
  MemoryFile out_;
};

}  // namespace

Original recover_original(const Binary& rewritten, const DebugSearch& search,
                          const DwarfRestorer& restore_dwarf) {
  const UndoRecord undo = read_undo_record(rewritten);
  Original original{Recovery(rewritten, undo, restore_dwarf, nullptr).run()};
  if (checksum_of(original.binary) != undo.checksum) fail_edited(rewritten);

  const bool names_old_file =
      !search.file.empty() && Binary::open(search.file).find_section(kUndoSection) == nullptr;
  const std::optional<Binary> debug_file =
      names_old_file ? std::nullopt : find_debug_file(rewritten, search);
  if (debug_file && debug_file->find_section(kUndoSection) != nullptr) {
    original.debug_file = Recovery(*debug_file, undo, restore_dwarf, &original.binary).run();
  } else if (names_old_file || !has_dwarf(rewritten)) {
    original.debug_file = find_debug_file(original.binary, search);
  }
  return original;
}

}  // namespace temper::elf
