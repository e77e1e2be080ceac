#pragma once

#include "passes/function.h"

namespace temper::passes {

// Moves the blocks that did not run into cold parts.
void split_cold_blocks(Function& function);

// Orders the blocks of each hot part, unless their order is as good already.
void order_blocks(Function& function);

}  // namespace temper::passes
