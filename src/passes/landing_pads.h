#pragma once

#include "passes/function.h"

namespace temper::passes {

// An exception table cannot name a landing pad at the very start of its code, as an offset of zero
// means that there is none. This puts a nop first wherever one could lie. Must be the last pass.
void keep_landing_pads_off_starts(Function& function);

}  // namespace temper::passes
