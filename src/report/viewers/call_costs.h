#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace temper::report {

struct CallGraphNode {
  struct Call {
    std::optional<size_t> callee;  // none if it is not in the graph
    uint64_t count = 0;
    uint64_t inclusive_cost = 0;
  };

  uint64_t own_cost = 0;
  std::vector<Call> calls;
};

// Fills in each call's inclusive cost. Branch counts do not say which caller a cost was for, so, as
// in gprof, a function's cost is shared among its callers by their numbers of calls. A call that
// closes a cycle gets none.
void estimate_call_costs(std::vector<CallGraphNode>& graph);

}  // namespace temper::report
