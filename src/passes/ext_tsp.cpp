#include "passes/ext_tsp.h"

#include <algorithm>

namespace temper::passes {
namespace {

using Shape = Joining::Shape;

constexpr double kJumpValue = 0.1;
constexpr double kForwardReach = 1024;
constexpr double kBackwardReach = 640;
// Cutting a chain means scoring all its arcs again, and joining moves all its nodes.
constexpr size_t kLongestChainToCut = 64;
constexpr size_t kLongestChain = 512;
// Keeps rarely run blocks from being woven into a hot loop.
constexpr double kMostUnlikeDensities = 100;

double arc_score(const LayoutArc& arc, uint64_t source_end, uint64_t target) {
  if (source_end == target) return arc.count * std::max<double>(arc.fall_through_value, kJumpValue);
  const double share = target > source_end
                           ? static_cast<double>(target - source_end) / kForwardReach
                           : static_cast<double>(source_end - target) / kBackwardReach;
  return share >= 1 ? 0 : arc.count * kJumpValue * (1 - share);
}

template <class OffsetOf>
double score(const Chains& state, std::span<const uint32_t> arcs, const OffsetOf& offset_of) {
  double sum = 0;
  for (const uint32_t index : arcs) {
    const LayoutArc& arc = state.arcs[index];
    sum += arc_score(arc, offset_of(arc.from) + state.nodes[arc.from].size, offset_of(arc.to));
  }
  return sum;
}

class ExtTspScorer : public Scorer {
 public:
  Joining best_joining(const Chains& state, uint32_t a, uint32_t b,
                       std::span<const uint32_t> arcs) const override {
    const Chain& first = state.chains[a];
    const Chain& second = state.chains[b];
    Joining best;
    const auto [thin, dense] = std::minmax({first.density(), second.density()});
    if (first.nodes.size() + second.nodes.size() > kLongestChain ||
        dense > thin * kMostUnlikeDensities) {
      return best;
    }
    try_host(state, std::min(a, b), std::max(a, b), arcs, best);
    try_host(state, std::max(a, b), std::min(a, b), arcs, best);
    return best;
  }

 private:
  // Only cuts that let some arc between the chains fall through are tried.
  static void try_host(const Chains& state, uint32_t host_id, uint32_t guest_id,
                       std::span<const uint32_t> arcs, Joining& best) {
    const Chain& host = state.chains[host_id];
    const Chain& guest = state.chains[guest_id];
    const bool has_entry = host.nodes.front() == 0 || guest.nodes.front() == 0;
    double inner_before = -1;
    const auto consider = [&](uint32_t cut, Shape shape) {
      Joining joining{host_id, guest_id, cut, shape};
      const auto offset_of = [&](uint32_t node) { return state.offset_after(joining, node); };
      if (has_entry && offset_of(0) != 0) return;
      joining.gain = score(state, arcs, offset_of);
      if (cut != host.nodes.size()) {
        if (inner_before < 0) {
          inner_before = score(state, host.inner_arcs,
                               [&](uint32_t node) { return state.places[node].offset; });
        }
        joining.gain += score(state, host.inner_arcs, offset_of) - inner_before;
      }
      if (joining.gain > best.gain) best = joining;
    };
    consider(host.nodes.size(), Shape::HeadGuestTail);
    if (host.nodes.size() > kLongestChainToCut) return;
    for (const uint32_t index : arcs) {
      const LayoutArc& arc = state.arcs[index];
      const bool enters_guest = arc.to == guest.nodes.front();
      if (arc.fall_through_value == 0 || (!enters_guest && arc.from != guest.nodes.back()))
        continue;
      const uint32_t cut =
          enters_guest ? state.places[arc.from].position + 1 : state.places[arc.to].position;
      if (cut == 0 || cut == host.nodes.size()) continue;
      consider(cut, Shape::HeadGuestTail);
      consider(cut, enters_guest ? Shape::TailHeadGuest : Shape::GuestTailHead);
    }
  }
};

}  // namespace

std::vector<uint32_t> ext_tsp_order(std::span<const LayoutNode> nodes,
                                    std::span<const LayoutArc> arcs) {
  std::vector<Chain> chains = build_chains(nodes, arcs, ExtTspScorer());
  std::ranges::stable_partition(chains,
                                [](const Chain& chain) { return chain.nodes.front() == 0; });
  std::vector<uint32_t> order;
  order.reserve(nodes.size());
  for (const Chain& chain : chains)
    order.insert(order.end(), chain.nodes.begin(), chain.nodes.end());
  return order;
}

double ext_tsp_score(std::span<const LayoutNode> nodes, std::span<const LayoutArc> arcs,
                     std::span<const uint32_t> order) {
  std::vector<uint64_t> offsets(nodes.size());
  uint64_t offset = 0;
  for (const uint32_t node : order) {
    offsets[node] = offset;
    offset += nodes[node].size;
  }
  double sum = 0;
  for (const LayoutArc& arc : arcs) {
    sum += arc_score(arc, offsets[arc.from] + nodes[arc.from].size, offsets[arc.to]);
  }
  return sum;
}

}  // namespace temper::passes
