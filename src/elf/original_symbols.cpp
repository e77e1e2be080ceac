// This goes by what the symbols say and not by their places, since strip reorders them.

#include "elf/original_symbols.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace temper::elf {
namespace {

bool is_local(const Elf64_Sym& symbol) { return ELF64_ST_BIND(symbol.st_info) == STB_LOCAL; }
bool is_function(const Elf64_Sym& symbol) { return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC; }

}  // namespace

std::vector<Elf64_Sym> original_symbols(const Binary& file, const Section& table,
                                        const UndoRecord& undo,
                                        std::span<const uint16_t> new_index) {
  support::Reader in = file.reader(file.contents(table));
  if (table.sh_link >= new_index.size()) in.fail_damaged("a symbol table has no names");
  support::Reader names = file.reader(file.contents(file.sections()[table.sh_link]));
  const auto name_of = [&](const Elf64_Sym& symbol) {
    return names.seek(symbol.st_name).c_string();
  };
  absl::flat_hash_set<uint64_t> copied;
  for (const UndoRecord::Entry& entry : undo.entries) copied.insert(entry.function);

  // The local symbols that were put in the place of those that moved to the copies.
  absl::flat_hash_map<std::pair<uint64_t, std::string_view>, uint64_t> sizes;
  std::vector<Elf64_Sym> symbols;
  while (in.remaining() >= sizeof(Elf64_Sym)) {
    const auto symbol = in.read<Elf64_Sym>();
    if (is_local(symbol) && is_function(symbol) && copied.contains(symbol.st_value)) {
      const std::string_view name = name_of(symbol);
      sizes[{symbol.st_value, name == "main.original" ? "main" : name}] = symbol.st_size;
    } else {
      symbols.push_back(symbol);
    }
  }

  const auto restore = [&](Elf64_Sym& symbol) {
    if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= new_index.size()) return true;
    if (const auto function = undo.function_entered_at(symbol.st_value);
        function && is_function(symbol)) {
      const auto size = sizes.find(std::pair(*function, name_of(symbol)));
      const Section* section = file.section_at(*function);
      if (section == nullptr || (size == sizes.end() && is_local(symbol))) return false;
      symbol.st_value = *function;
      symbol.st_size = size == sizes.end() ? 0 : size->second;
      symbol.st_shndx = section - file.sections().data();
    }
    symbol.st_shndx = new_index[symbol.st_shndx];
    return symbol.st_shndx != SHN_UNDEF;
  };
  std::vector<Elf64_Sym> kept;
  for (Elf64_Sym& symbol : symbols) {
    if (restore(symbol)) kept.push_back(symbol);
  }
  // A nameless file stood before the new local symbols.
  const auto globals = std::ranges::find_if_not(kept, is_local);
  if (globals != kept.begin() && ELF64_ST_TYPE(globals[-1].st_info) == STT_FILE &&
      name_of(globals[-1]).empty()) {
    kept.erase(globals - 1);
  }
  return kept;
}

}  // namespace temper::elf
