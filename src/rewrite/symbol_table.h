#pragma once

#include <vector>

#include "elf/binary.h"
#include "rewrite/additions.h"

namespace temper::rewrite {

struct SymbolTable {
  std::vector<uint8_t> symbols;
  uint32_t local_count = 0;
  // Goes after the old names.
  std::vector<uint8_t> more_names;
};

// `table` with a local symbol for each copy. The new code sections are numbered from `first_code`.
SymbolTable extend_symbol_table(const elf::Binary& binary, const elf::Section& table,
                                const Additions& additions, uint16_t first_code);

}  // namespace temper::rewrite
