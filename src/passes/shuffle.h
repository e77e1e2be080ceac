#pragma once

#include "passes/function.h"

namespace temper::passes {

// Pretends that a random choice of the blocks and calls ran, for a function that has no counts.
void make_up_counts(const cfg::Program& program, profile::CountedFunction& function, uint64_t seed);

// For testing the rewriter: deals the blocks at random into hot and cold parts, in a random order.
void shuffle_blocks(Function& function, uint64_t seed);

}  // namespace temper::passes
