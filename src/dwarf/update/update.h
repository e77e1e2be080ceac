#pragma once

#include <absl/functional/function_ref.h>

#include "dwarf/update/code_moves.h"
#include "dwarf/update/debug_section.h"

namespace temper::dwarf {

// Gives the moves of at least the code in the ranges, which are in order and do not overlap.
using MovesOf = absl::FunctionRef<Moves(std::span<const support::AddressRange>)>;

// The DWARF sections of `holder` that change when the copies are described too. It is `binary` or
// its debug file.
std::vector<SectionContents> describe_copies(const elf::Binary& binary, const elf::Binary& holder,
                                             MovesOf moves_of);

}  // namespace temper::dwarf
