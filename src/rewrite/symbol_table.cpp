#include "rewrite/symbol_table.h"

#include "support/writer.h"

namespace temper::rewrite {

SymbolTable extend_symbol_table(const elf::Binary& binary, const elf::Section& table,
                                const Additions& additions, uint16_t first_code) {
  support::Reader old = binary.reader(binary.contents(table));
  const uint64_t old_names_size = binary.sections()[table.sh_link].sh_size;
  support::Writer symbols;
  support::Writer names;
  const auto add = [&](std::string_view name, std::string_view suffix, support::AddressRange code,
                       uint8_t type) {
    uint16_t section = first_code;
    for (const NewSection& each : additions.code) section += each.end() < code.end ? 1 : 0;
    symbols.write(Elf64_Sym{.st_name = static_cast<uint32_t>(old_names_size + names.size()),
                            .st_info = static_cast<uint8_t>(ELF64_ST_INFO(STB_LOCAL, type)),
                            .st_shndx = type == STT_FILE ? uint16_t{SHN_ABS} : section,
                            .st_value = code.begin,
                            .st_size = code.size()});
    names.bytes(support::as_bytes(name));
    names.c_string(suffix);
  };

  symbols.bytes(old.bytes(uint64_t{table.sh_info} * sizeof(Elf64_Sym)));
  add("", "", {}, STT_FILE);  // or the copies would seem to come from the last source file
  for (const CopiedCode& copy : additions.copies) {
    if (!copy.name.empty()) add(copy.name, copy.is_entry ? "" : ".cold", copy.code, STT_FUNC);
  }
  if (const support::AddressRange hot = additions.hot_code; hot.size() != 0) {
    add("__hot_start", "", {hot.begin, hot.begin}, STT_NOTYPE);
    add("__hot_end", "", {hot.end, hot.end}, STT_NOTYPE);
  }
  const auto local_count = static_cast<uint32_t>(symbols.size() / sizeof(Elf64_Sym));
  symbols.bytes(old.bytes(old.remaining()));
  return {symbols.release(), local_count, names.release()};
}

}  // namespace temper::rewrite
