#pragma once

#include "dwarf/entry.h"

namespace temper::dwarf {

// Whether a DWARF expression means the same in another unit. One that names an entry by its offset
// in the unit does not, and one with an unknown operation may not.
bool is_portable(support::Reader expression, Encoding encoding);

}  // namespace temper::dwarf
