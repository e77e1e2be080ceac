#pragma once

#include "cli/console.h"
#include "source/groups/integrate.h"

namespace temper::cli {

// Fails unless the options of the code that ran are known well enough; warns of any gaps.
void check_records(const std::string& binary, const source::groups::Modules& modules,
                   const source::groups::CallGraph& graph, bool for_unity, Console& console);

// How many calls the groups hold, and the heaviest refusals.
void summarize_groups(const source::groups::Modules& modules,
                      const source::groups::Grouping& grouping, Console& console);

}  // namespace temper::cli
