#include "profile/stale/estimates.h"

#include <algorithm>
#include <numeric>

#include "profile/shapes.h"
#include "support/text.h"

namespace temper::profile {
namespace {

using cfg::BlockId;
using cfg::EdgeId;
using cfg::EdgeKind;

Observed all_guesses(const cfg::Graph& graph) {
  Observed observed{.has_traces = true};
  observed.blocks.assign(graph.blocks.size(), {.is_guess = true});
  observed.edges.resize(graph.edges.size());
  observed.is_guessed_edge.assign(graph.edges.size(), true);
  return observed;
}

// For each successor of a new block, which of its old partner's it stands for, or kNoBlock.
std::vector<uint32_t> pair_successors(const BlockShape& before, const BlockShape& after,
                                      const BlockMatch& match) {
  absl::flat_hash_map<uint32_t, uint32_t> unused;
  for (uint32_t side = before.successors.size(); side-- > 0;)
    unused[before.successors[side]] = side;
  std::vector<uint32_t> sides;
  for (const uint32_t next : after.successors) {
    const auto same = unused.extract(match.old_of[next]);
    sides.push_back(same ? same.mapped() : kNoBlock);
  }
  const auto open = std::ranges::count(sides, kNoBlock);
  if (open == 1 && unused.size() == 1) {
    *std::ranges::find(sides, kNoBlock) = unused.begin()->second;
  } else if (const std::optional<uint32_t> flip = inversion(before, after); flip && open == 2) {
    sides = {*flip, 1 - *flip};
  }
  return sides;
}

// Each block comes after those that lead to it, loops aside.
std::vector<BlockId> in_flow_order(const cfg::Graph& graph) {
  std::vector<BlockId> order;
  support::IdVector<BlockId, bool> is_seen(graph.blocks.size());
  std::vector<std::pair<BlockId, uint32_t>> path{{BlockId{}, 0}};
  is_seen[BlockId{}] = true;
  while (!path.empty()) {
    auto& [id, done] = path.back();
    if (done == graph.blocks[id].edge_count) {
      order.push_back(id);
      path.pop_back();
    } else if (const BlockId next = graph.edges[graph.edges_from(id)[done++]].to; !is_seen[next]) {
      is_seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

// How much of `rest` an edge would like: what its target lacks, or else by the compiler's layout.
double appetite(const cfg::Graph& graph, const Observed& observed, const cfg::Edge& edge,
                uint64_t arrived, uint64_t rest) {
  if (edge.kind == EdgeKind::Unwind) return 0;
  if (!observed.blocks[edge.to].is_guess) {
    return std::min(rest, surplus(observed.blocks[edge.to].first, arrived));
  }
  const isa::Instruction& last = graph.last_instruction(edge.to);
  const bool is_fatal =
      graph.blocks[edge.to].exits && (last.is_call() || last.flow == isa::Flow::Trap);
  const support::AddressRange body{graph.blocks.front().address, UINT64_MAX};
  if (is_fatal || !body.contains(graph.blocks[edge.to].address)) return 0;
  return edge.kind == EdgeKind::FallThrough ? rest : rest / 3.0;
}

// Shares out what each block's known edges leave of its count among its other edges.
void guess_the_rest(const cfg::Graph& graph, Observed& observed) {
  support::IdVector<BlockId, uint64_t> arrived(graph.blocks.size());
  for (const EdgeId id : graph.edges.ids()) arrived[graph.edges[id].to] += observed.edges[id];
  for (const BlockId id : in_flow_order(graph)) {
    ObservedBlock& block = observed.blocks[id];
    if (block.is_guess) block.first = block.mean = arrived[id] + block.entering;
    uint64_t rest = block.first;
    for (const EdgeId edge : graph.edges_from(id)) rest = surplus(rest, observed.edges[edge]);
    std::vector<double> appetites;
    for (const EdgeId edge : graph.edges_from(id)) {
      const cfg::Edge& each = graph.edges[edge];
      appetites.push_back(observed.is_guessed_edge[edge]
                              ? appetite(graph, observed, each, arrived[each.to], rest)
                              : 0);
    }
    const double total = std::accumulate(appetites.begin(), appetites.end(), 0.0);
    for (size_t side = 0; side < appetites.size(); ++side) {
      const EdgeId edge = graph.edges_from(id)[side];
      const auto share = static_cast<uint64_t>(rest * support::ratio(appetites[side], total));
      observed.edges[edge] += share;
      arrived[graph.edges[edge].to] += share;
    }
    if (graph.blocks[id].exits && total == 0) block.leaving = rest;
  }
}

}  // namespace

Observed estimate_from(const FunctionShape& old, std::span<const OldBlock> counts,
                       const Counterpart& now) {
  Observed observed = all_guesses(now.graph);
  for (const BlockId id : now.graph.blocks.ids()) {
    const uint32_t partner = now.blocks.old_of[support::index_of(id)];
    if (partner == kNoBlock) continue;
    const OldBlock& before = counts[partner];
    observed.blocks[id] = {.first = before.count,
                           .mean = before.count,
                           .entering = partner == 0 ? 0 : before.entering};
    const std::vector<uint32_t> sides =
        pair_successors(old.blocks[partner], now.shape.blocks[support::index_of(id)], now.blocks);
    const std::vector<EdgeId> edges = successor_edges(now.graph, id);
    uint64_t staying = 0;
    for (size_t side = 0; side < sides.size(); ++side) {
      if (sides[side] == kNoBlock) continue;
      const EdgeId edge = edges[side];
      staying += observed.edges[edge] = before.edges[sides[side]];
      observed.is_guessed_edge[edge] = false;
    }
    if (now.graph.blocks[id].exits) observed.blocks[id].leaving = surplus(before.count, staying);
  }
  observed.blocks.front().entering = counts.front().entering;
  guess_the_rest(now.graph, observed);
  return observed;
}

Observed estimate_from_calls(const cfg::Graph& graph, uint64_t calls) {
  Observed observed = all_guesses(graph);
  observed.blocks.front().entering = calls;
  guess_the_rest(graph, observed);
  return observed;
}

}  // namespace temper::profile
