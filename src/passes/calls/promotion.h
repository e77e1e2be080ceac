#pragma once

#include "passes/calls/plan.h"
#include "passes/function.h"

namespace temper::passes {

// Makes the planned indirect calls test for their usual target, and call that directly.
void promote_indirect_calls(Function& function, const CallPlan& plan);

}  // namespace temper::passes
