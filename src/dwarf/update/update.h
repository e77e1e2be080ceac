#pragma once

#include "dwarf/update/code_moves.h"
#include "dwarf/update/debug_section.h"

namespace temper::dwarf {

// The DWARF sections of `holder` that change when the copies are described too. It is `binary` or
// its debug file.
std::vector<SectionContents> describe_copies(const elf::Binary& binary, const elf::Binary& holder,
                                             const Moves& moves);

}  // namespace temper::dwarf
