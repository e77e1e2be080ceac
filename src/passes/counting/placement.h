#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "passes/counting/call_facts.h"
#include "passes/function.h"
#include "profile/exact/flow_map.h"

namespace temper::passes {

// Where in the code an arc of the flow map could be counted.
struct CounterSite {
  enum class Kind : uint8_t {
    Nowhere,  // an entry, a landing or a return, which only the other counts can tell
    Body,     // at any of the graph's instructions from `first` to `last`
    Taken,    // on the way to the block's `taken` successor
    Next,     // or its `next`
    Table,    // or through its table to `to`
  };

  Kind kind = Kind::Nowhere;
  BlockId block{};
  BlockId to = support::kNone<BlockId>;
  uint32_t first = 0;
  uint32_t last = 0;
  float cost = 0;
};

struct CounterPlacement {
  profile::FlowMap map;
  std::vector<CounterSite> sites;  // by arc
};

// Chooses as few counters as determine every count, where they are likely to run least.
// `has_copied_table` says for each of the graph's blocks whether its table jump stays in the copy.
CounterPlacement place_counters(const cfg::Program& program, const cfg::Graph& graph,
                                const CallFacts& facts,
                                absl::FunctionRef<bool(BlockId)> has_copied_table);

}  // namespace temper::passes
