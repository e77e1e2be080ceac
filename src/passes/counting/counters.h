#pragma once

#include "passes/counting/call_facts.h"
#include "passes/function.h"
#include "profile/exact/flow_map.h"
#include "runtime/layout.h"

namespace temper::passes {

// Makes an unedited function count what it does, and returns what its slots mean. With
// `mispredicts`, its conditional branches also run the simulated predictor.
profile::FlowMap add_counters(Function& function, const CallFacts& facts,
                              const runtime::Config& routines, bool mispredicts);

}  // namespace temper::passes
