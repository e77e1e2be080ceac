// Sampled counts do not add up. A trace starts and ends anywhere:
//
//   entry (0) -> loop (900) -> exit (0)
//
// and a timer misses most short blocks altogether. Taken at face value, the entry and exit above
// never ran, and would be moved away as cold. So each measured block or edge becomes an estimate
// with a price for straying from it, and the cheapest consistent flow wins. The prices follow the
// likelihood of a Poisson count: straying by a standard deviation is cheap, and a short block can
// hide more executions than a long one.
#include "profile/flow/infer.h"

#include <cmath>

#include "profile/flow/network.h"

namespace temper::profile {
namespace {

using cfg::BlockId;
using cfg::EdgeId;
using cfg::EdgeKind;

// The price of one unit of flow that would have been observed once, and was not. It is high so that
// the small fractions of it that hot blocks pay stay far above 1, the price that only breaks ties.
constexpr double kUnseen = 1 << 20;
// Keeps sums of flows, and of prices along a path, within their types.
constexpr double kLargestCount = 0x1p48;
constexpr double kHighestPrice = 0x1p28;

int32_t price(double value) { return static_cast<int32_t>(std::clamp(value, 1.0, kHighestPrice)); }

ArcCost unmeasured(double each) { return {.slopes = {1, 1, price(each), price(each)}}; }

// `seen` observations, each standing for `unit` of flow.
ArcCost measured(double seen, double unit) {
  if (seen == 0) return unmeasured(kUnseen / unit);
  const double deviation = std::sqrt(seen);
  const auto flow = [&](double count) {
    return std::llround(std::clamp(count * unit, 1.0, kLargestCount));
  };
  // Chance alone would divide by the deviation, and then a hot loop gives way to its cool
  // surroundings too easily. The cube root matched exact counts best.
  const double slope = kUnseen / unit / std::max(1.0, std::cbrt(seen));
  return {.least = 1,
          .low = flow(seen - 0.7 * deviation),
          .estimate = flow(seen),
          .high = flow(seen + deviation),
          .slopes = {price(3 * slope), price(0.6 * slope), price(0.3 * slope), price(0.8 * slope)}};
}

// Any measurement overrides a guess. The first eighth of it is held the firmest, so that flow
// spreads over all the likely ways, and does not just take the shortest.
ArcCost guessed(uint64_t guess) {
  const auto estimate = static_cast<int64_t>(std::min<double>(guess, kLargestCount));
  return {.low = estimate / 8, .estimate = estimate, .high = estimate, .slopes = {16, 2, 2, 2}};
}

// Which blocks lead to, or follow from, those marked at the start.
void spread(const cfg::Graph& graph, const cfg::Predecessors* backwards,
            std::vector<bool>& marked) {
  std::vector<BlockId> pending;
  const auto visit = [&](BlockId id) {
    if (marked[support::index_of(id)]) return;
    marked[support::index_of(id)] = true;
    pending.push_back(id);
  };
  for (const BlockId id : graph.blocks.ids()) {
    if (marked[support::index_of(id)]) pending.push_back(id);
  }
  while (!pending.empty()) {
    const BlockId id = pending.back();
    pending.pop_back();
    if (backwards != nullptr) {
      for (const EdgeId edge : backwards->of(id)) visit(graph.edges[edge].from);
    } else {
      for (const EdgeId edge : graph.edges_from(id)) visit(graph.edges[edge].to);
    }
  }
}

class Inference {
 public:
  Inference(const cfg::Graph& graph, const Observed& observed, double instructions_per_sample)
      : graph_(graph), observed_(observed), instructions_per_sample_(instructions_per_sample) {}

  Flow run() {
    for (const BlockId id : graph_.blocks.ids()) add_block(id);
    const uint32_t first_edge = network_.arc_count();
    for (const EdgeId id : graph_.edges.ids()) {
      const cfg::Edge& edge = graph_.edges[id];
      network_.add_arc(parts_[edge.from].out, parts_[edge.to].in, edge_cost(id));
    }
    add_entries();
    add_exits();
    network_.solve();

    Flow flow{.entry = network_.flow(entry_arc_)};
    for (const BlockId id : graph_.blocks.ids()) {
      flow.leaving.push_back(parts_[id].exit_arc ? network_.flow(*parts_[id].exit_arc) : 0);
    }
    flow.blocks = flow.leaving;
    for (const cfg::Edge& edge : graph_.edges) {
      flow.edges.push_back(network_.flow(first_edge + flow.edges.size()));
      flow.blocks[edge.from] += flow.edges.back();
    }
    return flow;
  }

 private:
  struct Part {
    uint32_t in;
    uint32_t out;
    std::optional<uint32_t> exit_arc;
  };

  // Traces measure edges. They measure a block apart from its edges only where they can enter or
  // leave it by none: at a call, or from the unwinder.
  void add_block(BlockId id) {
    const cfg::Block& block = graph_.blocks[id];
    const ObservedBlock& seen = observed_.blocks[id];
    std::optional<ArcCost> cost;
    if (!observed_.has_traces) {
      cost = measured(seen.samples, instructions_per_sample_ / block.instruction_count);
    } else if (!observed_.is_guessed_edge.empty()) {
      if (!seen.is_guess) cost = measured(seen.mean, 1);
    } else if (block.is_landing_pad) {
      cost = measured(std::max(seen.mean, seen.entering), 1);
    } else if (seen.mean != 0 &&
               std::ranges::any_of(graph_.instructions_of(id), &isa::Instruction::is_call)) {
      cost = measured(seen.mean, 1);
    }
    const uint32_t in = network_.add_node();
    parts_.push_back({in, cost ? network_.add_node() : in});
    if (cost) network_.add_arc(in, parts_.back().out, *cost);
  }

  // For a passage that traces would have seen, and samples cannot.
  ArcCost passage(uint64_t traced) const {
    return observed_.has_traces ? measured(traced, 1) : unmeasured(1);
  }

  ArcCost unlikely(double times) const {
    return unmeasured(times * kUnseen / (observed_.has_traces ? 1 : instructions_per_sample_));
  }

  ArcCost edge_cost(EdgeId id) const {
    const EdgeKind kind = graph_.edges[id].kind;
    if (kind == EdgeKind::Unwind) return unlikely(kRare);
    if (!observed_.is_guessed_edge.empty() && observed_.is_guessed_edge[id]) {
      return guessed(observed_.edges[id]);
    }
    ArcCost cost = passage(observed_.edges[id]);
    // With nothing else to go by, trust the compiler's guess.
    if (cost.estimate == 0 && kind != EdgeKind::FallThrough) cost = unmeasured(cost.slopes[3] + 1);
    return cost;
  }

  void add_entries() {
    std::vector<bool> is_reached(parts_.size());
    for (const BlockId id : graph_.blocks.ids()) {
      const uint64_t entering =
          graph_.blocks[id].is_landing_pad ? 0 : observed_.blocks[id].entering;
      if (id != BlockId{} && entering == 0) continue;
      const uint32_t arc = network_.add_arc(FlowNetwork::kHub, parts_[id].in, passage(entering));
      if (id == BlockId{}) entry_arc_ = arc;
      is_reached[support::index_of(id)] = true;
    }
    // The rest are the targets of jumps that the graph does not know.
    spread(graph_, nullptr, is_reached);
    for (const BlockId id : graph_.blocks.ids()) {
      if (!is_reached[support::index_of(id)])
        network_.add_arc(FlowNetwork::kHub, parts_[id].in, passage(0));
    }
  }

  void add_exits() {
    std::vector<bool> can_leave(parts_.size());
    const auto add_exit = [&](BlockId id, const ArcCost& cost) {
      parts_[id].exit_arc = network_.add_arc(parts_[id].out, FlowNetwork::kHub, cost);
      can_leave[support::index_of(id)] = true;
    };
    for (const BlockId id : graph_.blocks.ids()) {
      const uint64_t leaving = observed_.blocks[id].leaving;
      if (!graph_.blocks[id].exits && leaving == 0) continue;
      // The shortest way out is often a call to abort(), and seldom the one taken.
      const isa::Instruction& last = graph_.last_instruction(id);
      const bool is_fatal = last.is_call() || last.flow == isa::Flow::Trap;
      const bool was_seen = observed_.blocks[id].mean != 0 || observed_.blocks[id].samples != 0;
      const ArcCost cost = observed_.blocks[id].is_guess ? guessed(leaving) : passage(leaving);
      add_exit(id, is_fatal && !was_seen ? unlikely(kRare) : cost);
    }
    // An endless loop is left by a signal or a longjmp, from anywhere.
    const cfg::Predecessors predecessors(graph_);
    spread(graph_, &predecessors, can_leave);
    for (const BlockId id : graph_.blocks.ids()) {
      if (!can_leave[support::index_of(id)]) add_exit(id, unlikely(kRare));
    }
  }

  static constexpr double kRare = 50;

  const cfg::Graph& graph_;
  const Observed& observed_;
  double instructions_per_sample_;
  FlowNetwork network_;
  support::IdVector<BlockId, Part> parts_;
  uint32_t entry_arc_ = 0;
};

}  // namespace

Flow infer_flow(const cfg::Graph& graph, const Observed& observed, double instructions_per_sample) {
  return Inference(graph, observed, instructions_per_sample).run();
}

Flow exact_flow(const cfg::Graph& graph, const Observed& observed) {
  Flow flow{.edges = observed.edges, .entry = observed.blocks.front().entering};
  support::IdVector<BlockId, uint64_t> unexplained;
  support::IdVector<BlockId, uint64_t> caught;
  for (const BlockId id : graph.blocks.ids()) {
    const ObservedBlock& block = observed.blocks[id];
    uint64_t left = block.leaving;
    for (const EdgeId edge : graph.edges_from(id)) left += observed.edges[edge];
    // A block with setjmp or fork in it is left more often than entered.
    flow.blocks.push_back(block.first != 0 ? block.first : left);
    flow.leaving.push_back(block.leaving);
    unexplained.push_back(flow.blocks.back() - std::min(flow.blocks.back(), left));
    caught.push_back(block.entering);
  }
  // Exceptions came from the blocks that were entered more often than left.
  for (const EdgeId id : graph.edges.ids()) {
    const cfg::Edge& edge = graph.edges[id];
    if (edge.kind != EdgeKind::Unwind) continue;
    flow.edges[id] = std::min(unexplained[edge.from], caught[edge.to]);
    unexplained[edge.from] -= flow.edges[id];
    caught[edge.to] -= flow.edges[id];
  }
  return flow;
}

}  // namespace temper::profile
