#pragma once

#include "profile/counted_function.h"

namespace temper::passes {

using BlockSet = support::IdVector<cfg::BlockId, bool>;

// Whether, on every path through `blocks` from the entry, the function leaves its return address
// alone, and has it on top of the stack at each return and at each tail call that has run.
// Coroutine switches, retpolines and the like do not.
bool returns_to_its_caller(const cfg::Program& program, const profile::CountedFunction& function,
                           const BlockSet& blocks);

}  // namespace temper::passes
