#pragma once

#include "passes/function.h"

namespace temper::passes {

// Gives each table jump a table that leads to the copy's blocks. A jump that keeps its old table
// loses its `indirect` successors, as it leads to the original. Must be the first pass.
void copy_jump_tables(Function& function);

}  // namespace temper::passes
