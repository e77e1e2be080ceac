#include "passes/counting/frequency.h"

#include <algorithm>

namespace temper::passes {
namespace {

using cfg::BlockId;
using cfg::EdgeId;

constexpr float kTripsOfALoop = 4;
constexpr float kLargest = 1e12F;
// Relative odds. Compilers make the likely arm fall through.
constexpr float kFallThroughOdds = 1.5F;
constexpr float kBackwardOdds = 3;
constexpr float kDeadEndOdds = 0.01F;

enum class Visit : uint8_t { NotYet, Open, Done };

struct Search {
  std::vector<BlockId> postorder;
  support::IdVector<EdgeId, bool> closes_loop;
  support::IdVector<BlockId, bool> heads_loop;
};

Search search_depth_first(const cfg::Graph& graph) {
  Search search;
  search.closes_loop.resize(graph.edges.size());
  search.heads_loop.resize(graph.blocks.size());
  support::IdVector<BlockId, Visit> visits(graph.blocks.size());
  std::vector<std::pair<BlockId, uint32_t>> path{{BlockId{}, 0}};
  visits.front() = Visit::Open;
  while (!path.empty()) {
    auto& [block, followed] = path.back();
    if (followed == graph.blocks[block].edge_count) {
      visits[block] = Visit::Done;
      search.postorder.push_back(block);
      path.pop_back();
      continue;
    }
    const EdgeId edge = graph.edges_from(block)[followed++];
    const BlockId next = graph.edges[edge].to;
    if (graph.edges[edge].kind == cfg::EdgeKind::Unwind) continue;
    if (visits[next] == Visit::Open) search.closes_loop[edge] = search.heads_loop[next] = true;
    if (visits[next] != Visit::NotYet) continue;
    visits[next] = Visit::Open;
    path.emplace_back(next, 0);
  }
  return search;
}

float odds_of(const cfg::Graph& graph, EdgeId id, const Search& search) {
  const cfg::Edge& edge = graph.edges[id];
  const isa::Instruction& last = graph.last_instruction(edge.to);
  if (edge.kind == cfg::EdgeKind::Unwind) return 0;
  if (graph.blocks[edge.to].exits && (last.is_call() || last.flow == isa::Flow::Trap))
    return kDeadEndOdds;
  if (search.closes_loop[id]) return kBackwardOdds;
  return edge.kind == cfg::EdgeKind::FallThrough ? kFallThroughOdds : 1;
}

}  // namespace

Frequencies guess_frequencies(const cfg::Graph& graph) {
  const Search search = search_depth_first(graph);
  Frequencies guess;
  guess.blocks.resize(graph.blocks.size());
  guess.edges.resize(graph.edges.size());
  guess.blocks.front() = 1;
  for (auto block = search.postorder.rbegin(); block != search.postorder.rend(); ++block) {
    float& frequency = guess.blocks[*block];
    if (search.heads_loop[*block]) frequency = std::min(frequency * kTripsOfALoop, kLargest);
    float total = graph.blocks[*block].exits ? 1 : 0;
    for (const EdgeId edge : graph.edges_from(*block))
      total += guess.edges[edge] = odds_of(graph, edge, search);
    for (const EdgeId edge : graph.edges_from(*block)) {
      if (guess.edges[edge] == 0) continue;
      guess.edges[edge] *= frequency / total;
      if (!search.closes_loop[edge]) guess.blocks[graph.edges[edge].to] += guess.edges[edge];
    }
  }
  return guess;
}

}  // namespace temper::passes
