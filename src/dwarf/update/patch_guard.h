#pragma once

#include "dwarf/update/appendix.h"
#include "dwarf/update/stored_entry.h"

namespace temper::dwarf {

// A debugger puts its breakpoint where an inlined call or a label starts. Inside an entry patch,
// that would corrupt the jump, so any such start in `entry` is moved to the patch's end.
void keep_out_of_patches(const Unit& unit, const StoredEntry& entry, const CodeMoves& moves,
                         std::vector<Edit>& edits);

}  // namespace temper::dwarf
