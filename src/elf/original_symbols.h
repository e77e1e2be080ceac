#pragma once

#include <span>
#include <vector>

#include "elf/undo_record.h"

namespace temper::elf {

// The symbol table `table` of a rewritten file as it was before: without the names of copies, and
// with each function's symbols back at its body. `new_index` gives the number that each section
// will have, or 0 if it goes.
std::vector<Elf64_Sym> original_symbols(const Binary& file, const Section& table,
                                        const UndoRecord& undo,
                                        std::span<const uint16_t> new_index);

}  // namespace temper::elf
