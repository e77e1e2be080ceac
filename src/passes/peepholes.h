#pragma once

#include "passes/function.h"

namespace temper::passes {

// In the blocks that ran: drops instructions whose results are dead or already in place, and frames
// that are torn down at once, and gives others shorter encodings. It works within a block, so
// registers, flags and stack are the original's wherever control can leave one.
void apply_peepholes(Function& function);

}  // namespace temper::passes
