// A cache-directed order. Joining two chains gains by bringing calls closer, and loses by diluting
// a dense chain, since a sparsely used page is likelier to have left the cache before its next use.

#include "passes/function_order.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>

#include "passes/chains.h"

namespace temper::passes {
namespace {

// The cache that is modelled: this many pages of this size, least recently used out first.
constexpr double kPageSize = 2048;
constexpr int kLog2OfPageCount = 4;
constexpr double kDensityWeight = 0.25;
constexpr size_t kLongestChain = 512;

class CacheScorer : public Scorer {
 public:
  CacheScorer(double total_heat, double total_size)
      : total_heat_(total_heat), far_value_(nearness(total_size)) {}

  Joining best_joining(const Chains& state, uint32_t a, uint32_t b,
                       std::span<const uint32_t> arcs) const override {
    const Chain& first = state.chains[a];
    const Chain& second = state.chains[b];
    Joining best;
    if (first.nodes.size() + second.nodes.size() > kLongestChain) return best;
    const double saved_misses = misses(first.heat, first.size) + misses(second.heat, second.size) -
                                misses(first.heat + second.heat, first.size + second.size);
    for (const auto& [host, guest] : {std::pair(a, b), std::pair(b, a)}) {
      Joining joining{host, guest, static_cast<uint32_t>(state.chains[host].nodes.size())};
      // Dividing by the size joins small chains first, while they can still get close.
      joining.gain = (call_gain(state, joining, arcs) + kDensityWeight * saved_misses) /
                     static_cast<double>(std::min(first.size, second.size));
      if (joining.gain > best.gain) best = joining;
    }
    return best;
  }

 private:
  static double nearness(double distance) {
    return 1 / std::sqrt(std::sqrt(std::max(distance, 1.0)));
  }

  double call_gain(const Chains& state, const Joining& joining,
                   std::span<const uint32_t> arcs) const {
    double gain = 0;
    for (const uint32_t index : arcs) {
      const LayoutArc& arc = state.arcs[index];
      const double site = state.offset_after(joining, arc.from) + state.nodes[arc.from].size / 2.0;
      const double distance = std::abs(site - state.offset_after(joining, arc.to));
      gain += arc.count * (nearness(distance) - far_value_);
    }
    return gain;
  }

  double misses(double heat, uint64_t size) const {
    const double page_share = std::min(1.0, heat / size * kPageSize / total_heat_);
    double chance = 1 - page_share;
    for (int i = 0; i < kLog2OfPageCount; ++i) chance *= chance;
    return heat * chance;
  }

  double total_heat_;
  double far_value_;
};

}  // namespace

// Only the blocks that ran count, as the others are laid out apart. Heat is in cache lines run.
Footprint footprint_of(const Function& function) {
  constexpr double kLineSize = 64;
  Footprint footprint{.address = function.graph.blocks.front().address, .calls = function.calls};
  for (const Part& part : function.parts) {
    for (const BlockId id : part.blocks) {
      const Block& block = function.blocks[id];
      if (block.count == 0) continue;
      const uint32_t size = block.body_size() + block.branch.length;
      footprint.node.size += size;
      footprint.node.heat += static_cast<double>(block.count) * size / kLineSize;
    }
  }
  return footprint;
}

std::vector<uint32_t> order_functions(std::span<const Footprint> functions) {
  std::vector<LayoutNode> nodes;
  absl::flat_hash_map<uint64_t, uint32_t> node_at;
  double total_heat = 1;
  double total_size = 1;
  for (const Footprint& function : functions) {
    if (function.address != 0) node_at[function.address] = nodes.size();
    nodes.push_back(function.node);
    total_heat += function.node.heat;
    total_size += function.node.size;
  }
  std::vector<LayoutArc> arcs;
  for (uint32_t caller = 0; caller < functions.size(); ++caller) {
    for (const profile::CallCount& call : functions[caller].calls) {
      const auto callee = node_at.find(call.target);
      if (callee == node_at.end() || call.count == 0) continue;
      arcs.push_back({caller, callee->second, static_cast<double>(call.count)});
    }
  }
  std::vector<uint32_t> order;
  for (const Chain& chain : build_chains(nodes, arcs, CacheScorer(total_heat, total_size))) {
    order.insert(order.end(), chain.nodes.begin(), chain.nodes.end());
  }
  return order;
}

}  // namespace temper::passes
