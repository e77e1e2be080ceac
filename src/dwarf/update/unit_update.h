#pragma once

#include "dwarf/split_units.h"
#include "dwarf/update/appendix.h"

namespace temper::dwarf {

// A new unit for the copies of the code of `unit`, and the edits that keep `unit` from pointing
// inside entry patches. It is empty if none of that code was copied.
Appendix update_unit(const Unit& unit, SplitUnits& split, const UpdateInput& input);

}  // namespace temper::dwarf
