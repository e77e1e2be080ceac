#pragma once

#include "profile/flow/observed.h"

namespace temper::profile {

// Counts for a whole graph.
struct Flow {
  support::IdVector<cfg::BlockId, uint64_t> blocks;
  support::IdVector<cfg::EdgeId, uint64_t> edges;
  // How much of each block's count left the function from it.
  support::IdVector<cfg::BlockId, uint64_t> leaving;
  uint64_t entry = 0;
};

// The consistent counts that best explain the traces or, if there are none, the samples. A sample
// stands for `instructions_per_sample` executed instructions.
Flow infer_flow(const cfg::Graph& graph, const Observed& observed, double instructions_per_sample);

// The calls and tail calls that go with the flow, sorted like CountedFunction::calls.
std::vector<CallCount> infer_calls(const cfg::Graph& graph, const Observed& observed,
                                   const Flow& flow);

// `whole` times `part` / `total`, and at most `whole`.
uint64_t share_of(uint64_t whole, double part, double total);

// The counts as they are, which must be exact.
Flow exact_flow(const cfg::Graph& graph, const Observed& observed);

}  // namespace temper::profile
