#include "elf/symbols.h"

#include <algorithm>

namespace temper::elf {

std::vector<Symbol> read_symbols(const Binary& binary, uint32_t table_type) {
  const std::vector<Section>& sections = binary.sections();
  const auto table = std::ranges::find(sections, table_type, &Section::sh_type);
  if (table == sections.end()) return {};
  support::Reader in = binary.reader(binary.contents(*table));
  if (table->sh_link >= sections.size()) in.fail_damaged("a symbol table has no names");
  support::Reader names = binary.reader(binary.contents(sections[table->sh_link]));

  std::vector<Symbol> symbols(in.remaining() / sizeof(Elf64_Sym));
  std::string_view file;
  for (Symbol& symbol : symbols) {
    const auto entry = in.read<Elf64_Sym>();
    symbol = {.name = names.seek(entry.st_name).c_string(),
              .address = entry.st_value,
              .size = entry.st_size,
              .section = entry.st_shndx,
              .type = static_cast<uint8_t>(ELF64_ST_TYPE(entry.st_info)),
              .binding = static_cast<uint8_t>(ELF64_ST_BIND(entry.st_info))};
    if (symbol.type == STT_FILE) file = symbol.name;
    if (symbol.binding == STB_LOCAL) symbol.file = file;
  }
  return symbols;
}

}  // namespace temper::elf
