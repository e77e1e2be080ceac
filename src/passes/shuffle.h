#pragma once

#include "passes/function.h"

namespace temper::passes {

// For testing the rewriter: deals the blocks at random into hot and cold parts, in a random order.
void shuffle_blocks(Function& function, uint64_t seed);

}  // namespace temper::passes
