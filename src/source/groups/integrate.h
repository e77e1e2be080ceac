#pragma once

#include <vector>

#include "source/groups/call_graph.h"
#include "source/groups/policy.h"

namespace temper::source::groups {

// All the calls from one module to another that an objection stopped.
struct Refusal {
  ModuleId caller{};
  ModuleId callee{};
  Objection objection;
  uint64_t count = 0;
};

struct Grouping {
  // The other modules in each one's group.
  support::IdVector<ModuleId, std::vector<ModuleId>> companions;
  std::vector<Call> integrated;   // in the order taken
  std::vector<Refusal> refusals;  // heaviest first
  uint64_t all_calls = 0;
  uint64_t integrated_calls = 0;
};

// Keeps the graph's inlined calls, then integrates its heaviest calls until they make up `cutoff`
// (0 to 1) of all calls.
Grouping integrate(const CallGraph& graph, size_t module_count, double cutoff, Policy& policy);

}  // namespace temper::source::groups
