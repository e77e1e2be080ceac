#pragma once

#include "passes/function.h"

namespace temper::passes {

// Drops the nops that aligned the old layout.
void remove_padding(Function& function);

// Points branches past blocks that only jump.
void thread_jumps(Function& function);

// Leaves out blocks that nothing in the copy leads to. They stay in the original, for whatever
// reaches them there.
void remove_unreachable_blocks(Function& function);

}  // namespace temper::passes
