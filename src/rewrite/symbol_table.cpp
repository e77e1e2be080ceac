#include "rewrite/symbol_table.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace temper::rewrite {
namespace {

const elf::Section* find_table(const elf::Binary& file, uint32_t type) {
  const auto table = std::ranges::find(file.sections(), type, &elf::Section::sh_type);
  const bool is_usable = table != file.sections().end() &&
                         table->sh_link < file.sections().size() &&
                         table->sh_link != file.header().e_shstrndx;
  return is_usable ? &*table : nullptr;
}

// A function's symbols move to its copy, which every call runs, and a new local one names the
// original. Tools that want one address for a name take the global symbol's: tracers to place a
// probe, and gdb to end a backtrace at main and to match calls with their callees.
class SymbolWriter {
 public:
  SymbolWriter(const elf::Binary& file, const elf::Section& table, const Additions& additions,
               uint16_t first_code)
      : file_(file),
        old_(file.reader(file.contents(table))),
        old_local_count_(table.sh_info),
        old_names_(file.contents(file.sections()[table.sh_link])),
        additions_(additions),
        first_code_(first_code) {
    for (const CopiedCode& copy : additions.copies) {
      if (!copy.starts_own_copy()) continue;
      entries_.emplace(copy.function, Entry{{copy.code.begin + copy.direct_entry, copy.code.end}});
    }
  }

  // Makes section `index` the new table.
  void write(SectionTable& sections, size_t index) && {
    std::vector<Elf64_Sym> symbols(old_.remaining() / sizeof(Elf64_Sym));
    if (old_local_count_ > symbols.size()) old_.fail_damaged("a symbol table is too short");
    add("", "", {}, STT_FILE);  // or the new ones would seem to come from the last source file
    for (Elf64_Sym& symbol : symbols) symbol = move_to_copy(old_.read<Elf64_Sym>());
    add_other_pieces();

    Elf64_Shdr& header = sections.headers()[index];
    header.sh_info = old_local_count_ + added_.size();
    symbols.insert(symbols.begin() + old_local_count_, added_.begin(), added_.end());
    const support::Bytes bytes = bytes_of(symbols);
    dwarf::SectionContents table;
    table.append({bytes.begin(), bytes.end()});
    sections.set_contents(index, std::move(table));
    dwarf::SectionContents names{.chunks = {old_names_}};
    names.append(names_.release());
    sections.set_contents(header.sh_link, std::move(names));
  }

 private:
  struct Entry {
    support::AddressRange code;
    bool is_named = false;
  };

  Elf64_Sym move_to_copy(Elf64_Sym symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) return symbol;
    const auto entry = entries_.find(symbol.st_value);
    if (entry == entries_.end()) return symbol;
    entry->second.is_named = true;
    added_.push_back(symbol);
    added_.back().st_info = ELF64_ST_INFO(STB_LOCAL, STT_FUNC);
    added_.back().st_other = STV_DEFAULT;
    // mold makes main local, and of two local symbols gdb would take the original for it.
    if (ELF64_ST_BIND(symbol.st_info) == STB_LOCAL && has_name(symbol, "main")) {
      added_.back().st_name = add_name("main", ".original");
    }
    const support::AddressRange code = entry->second.code;
    symbol.st_shndx = section_of(code);
    symbol.st_value = code.begin;
    symbol.st_size = code.size();
    return symbol;
  }

  void add_other_pieces() {
    for (const CopiedCode& copy : additions_.copies) {
      if (copy.name.empty() || (copy.starts_own_copy() && entries_[copy.function].is_named))
        continue;
      add(copy.name, copy.is_entry ? "" : copy.is_hot ? ".cont" : ".cold", copy.code, STT_FUNC);
    }
    if (const support::AddressRange hot = additions_.hot_code; hot.size() != 0) {
      add("__hot_start", "", {hot.begin, hot.begin}, STT_NOTYPE);
      add("__hot_end", "", {hot.end, hot.end}, STT_NOTYPE);
    }
  }

  void add(std::string_view name, std::string_view suffix, support::AddressRange code,
           uint8_t type) {
    added_.push_back({.st_name = add_name(name, suffix),
                      .st_info = static_cast<uint8_t>(ELF64_ST_INFO(STB_LOCAL, type)),
                      .st_shndx = type == STT_FILE ? uint16_t{SHN_ABS} : section_of(code),
                      .st_value = code.begin,
                      .st_size = code.size()});
  }

  uint32_t add_name(std::string_view name, std::string_view suffix) {
    const auto offset = static_cast<uint32_t>(old_names_.size() + names_.size());
    names_.bytes(support::as_bytes(name));
    names_.c_string(suffix);
    return offset;
  }

  bool has_name(const Elf64_Sym& symbol, std::string_view name) const {
    return file_.reader(old_names_).seek(symbol.st_name).c_string() == name;
  }

  uint16_t section_of(support::AddressRange code) const {
    const auto is_before = [&](const NewSection& each) { return each.end() < code.end; };
    return first_code_ + std::ranges::count_if(additions_.code, is_before);
  }

  const elf::Binary& file_;
  support::Reader old_;
  uint32_t old_local_count_;
  support::Bytes old_names_;
  const Additions& additions_;
  uint16_t first_code_;
  absl::flat_hash_map<uint64_t, Entry> entries_;  // by the original's address
  std::vector<Elf64_Sym> added_;
  support::Writer names_;
};

}  // namespace

void name_copies(const elf::Binary& file, const Additions& additions, uint16_t first_code,
                 SectionTable& sections) {
  if (const elf::Section* table = find_table(file, SHT_SYMTAB)) {
    SymbolWriter(file, *table, additions, first_code)
        .write(sections, table - file.sections().data());
  }
}

// Some tools read no dynamic symbols from a file that has others, so those are all repeated.
void name_exported_copies(const elf::Binary& file, const Additions& additions, uint16_t first_code,
                          SectionTable& sections) {
  const elf::Section* table = find_table(file, SHT_DYNSYM);
  const auto is_named = [](const CopiedCode& copy) { return !copy.name.empty(); };
  if (table == nullptr || std::ranges::none_of(additions.copies, is_named)) return;
  const uint16_t names = sections.add(".strtab", {.sh_type = SHT_STRTAB, .sh_addralign = 1});
  const uint16_t index = sections.add(".symtab", {.sh_type = SHT_SYMTAB,
                                                  .sh_link = names,
                                                  .sh_addralign = alignof(Elf64_Sym),
                                                  .sh_entsize = sizeof(Elf64_Sym)});
  SymbolWriter(file, *table, additions, first_code).write(sections, index);
}

}  // namespace temper::rewrite
