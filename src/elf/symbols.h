#pragma once

#include <string_view>
#include <vector>

#include "elf/binary.h"

namespace temper::elf {

struct Symbol {
  std::string_view name;
  std::string_view file;  // for a local symbol, the STT_FILE entry before it
  uint64_t address = 0;
  uint64_t size = 0;
  uint16_t section = SHN_UNDEF;
  uint8_t type = STT_NOTYPE;
  uint8_t binding = STB_LOCAL;

  bool is_defined() const { return section != SHN_UNDEF; }
  bool is_function() const { return type == STT_FUNC || type == STT_GNU_IFUNC; }
};

// The whole of .symtab (SHT_SYMTAB) or .dynsym (SHT_DYNSYM), in order; empty if there is none.
std::vector<Symbol> read_symbols(const Binary& binary, uint32_t table_type);

}  // namespace temper::elf
