#pragma once

#include <vector>

#include "cfg/program.h"
#include "elf/undo_record.h"

namespace temper::cfg {

// In temper's output, each inlined function and each return from one starts a piece with a symbol
// and an unwind entry of its own. This joins the pieces of each copy into one function and its
// fragments, as control runs straight through them. `functions` is sorted and has no overlaps.
void join_pieces_of_copies(const elf::Binary& binary, const elf::UndoRecord& undo,
                           std::vector<Function>& functions);

}  // namespace temper::cfg
