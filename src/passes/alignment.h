#pragma once

#include "passes/function.h"

namespace temper::passes {

// Aligns the function and its loops, if they run often. `hot_count` is the least count at which
// fetching a block in fewer pieces is worth the padding.
void align_hot_code(Function& function, uint64_t hot_count);

}  // namespace temper::passes
