#pragma once

#include <span>

#include "profile/flow/observed.h"
#include "profile/stale/match_functions.h"
#include "profile/stale/old_counts.h"

namespace temper::profile {

// What the old function's traces say of its counterpart, with guesses where they say nothing. The
// calls are left out.
Observed estimate_from(const FunctionShape& old, std::span<const OldBlock> counts,
                       const Counterpart& now);

// For a function of which nothing is known but how often it is called.
Observed estimate_from_calls(const cfg::Graph& graph, uint64_t calls);

}  // namespace temper::profile
