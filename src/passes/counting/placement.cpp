#include "passes/counting/placement.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "passes/counting/frequency.h"

namespace temper::passes {
namespace {

using isa::Flow;
using profile::FlowMap;
using profile::Transfer;
using Kind = CounterSite::Kind;

constexpr uint32_t kOutsideNode = FlowMap::kOutsideNode;
// Beside an increment: a detour costs a jump, and saving the flags far more.
constexpr float kDetourCost = 2.5F;
constexpr float kEdgeCost = 1.05F;
constexpr float kLiveFlagsCost = 12;
constexpr float kLeastFrequency = 1e-9F;

// Each block is two nodes, and its instructions are the arcs between them.
uint32_t top_of(BlockId id) { return 2 * support::index_of(id) + 1; }
uint32_t bottom_of(BlockId id) { return top_of(id) + 1; }

class NetworkBuilder {
 public:
  NetworkBuilder(const cfg::Graph& graph, const CallFacts& facts)
      : graph_(graph), facts_(facts), frequencies_(guess_frequencies(graph)) {
    out_.map.node_count = top_of(graph.blocks.next_id());
    out_.map.arcs.reserve(2 * graph.blocks.size() + graph.edges.size());
    out_.sites.reserve(out_.map.arcs.capacity());
  }

  void add_block(BlockId id, bool has_copied_table) {
    const cfg::Block& block = graph_.blocks[id];
    if (id == BlockId{} || block.is_landing_pad) add_arc(kOutsideNode, top_of(id), {});
    const uint32_t bottom = add_bodies(id);
    const isa::Instruction& last = graph_.last_instruction(id);
    bool has_jump = false;
    bool has_fall_through = false;
    for (const cfg::EdgeId edge_id : graph_.edges_from(id)) {
      const cfg::Edge& edge = graph_.edges[edge_id];
      has_jump |= edge.kind == cfg::EdgeKind::Jump;
      has_fall_through |= edge.kind == cfg::EdgeKind::FallThrough;
      if (edge.kind == cfg::EdgeKind::Unwind ||
          (edge.kind == cfg::EdgeKind::Table && !has_copied_table))
        continue;
      const Kind kind = edge.kind == cfg::EdgeKind::Table  ? Kind::Table
                        : edge.kind == cfg::EdgeKind::Jump ? kind_of_jump(last)
                                                           : Kind::Next;
      const float cost =
          cost_of(kind, frequencies_.edges[edge_id], graph_.blocks[edge.to].first_instruction);
      add_arc(bottom, top_of(edge.to), {.kind = kind, .block = id, .to = edge.to, .cost = cost});
      if (edge.kind != cfg::EdgeKind::FallThrough)
        add_transfer(last, graph_.blocks[edge.to].address);
    }

    const float exit_cost = kDetourCost * frequencies_.blocks[id];
    if (last.is_direct_jump() && !has_jump) {
      add_arc(bottom, kOutsideNode, {.kind = kind_of_jump(last), .block = id, .cost = exit_cost});
      add_transfer(last, last.target());
    }
    if (last.may_continue() && !has_fall_through && bottom != kOutsideNode) {
      add_arc(bottom, kOutsideNode, {.kind = Kind::Next, .block = id, .cost = exit_cost});
    }
    const bool stays = has_copied_table && graph_.table_of(id)->is_bounded() && !block.exits;
    if (!last.may_continue() && !last.is_direct_jump() && !stays) {
      add_arc(bottom, kOutsideNode, {});
      if (last.flow == Flow::Return) add_transfer(last, profile::kOutside);
      if (last.flow == Flow::IndirectJump) add_transfer(last, Transfer::kIndirect);
    }
  }

  CounterPlacement finish() && { return std::move(out_); }

 private:
  static Kind kind_of_jump(const isa::Instruction& jump) {
    return jump.flow == Flow::Jump ? Kind::Next : Kind::Taken;
  }

  // Returns the node that the block's last instruction leads to.
  uint32_t add_bodies(BlockId id) {
    const cfg::Block& block = graph_.blocks[id];
    const uint32_t end = block.first_instruction + block.instruction_count;
    uint32_t node = top_of(id);
    for (uint32_t first = block.first_instruction, last = first; last < end; ++last) {
      const bool interrupts = facts_.interrupts_flow(graph_.instructions[last]);
      if (!interrupts && last + 1 < end) continue;
      const uint32_t from = std::exchange(node, interrupts ? kOutsideNode : bottom_of(id));
      const float cost = cost_of(Kind::Body, frequencies_.blocks[id], first);
      add_arc(from, node,
              {.kind = Kind::Body, .block = id, .first = first, .last = last, .cost = cost});
      out_.map.arcs.back().first = graph_.instructions[first].address;
      out_.map.arcs.back().last = graph_.instructions[last].address;
      for (; first <= last; ++first) {
        const isa::Instruction& call = graph_.instructions[first];
        if (call.is_call())
          add_transfer(call, call.flow == Flow::Call ? call.target() : Transfer::kIndirect);
      }
    }
    return node;
  }

  float cost_of(Kind kind, float frequency, uint32_t next_instruction) const {
    float cost = kind == Kind::Body ? 1 : kind == Kind::Next ? kEdgeCost : kDetourCost;
    if (graph_.instructions[next_instruction].flow == Flow::ConditionalJump) cost += kLiveFlagsCost;
    return cost * std::max(frequency, kLeastFrequency);
  }

  void add_arc(uint32_t from, uint32_t to, CounterSite site) {
    if (site.kind == Kind::Nowhere) site.cost = std::numeric_limits<float>::infinity();
    out_.map.arcs.push_back({from, to});
    out_.sites.push_back(site);
  }

  void add_transfer(const isa::Instruction& branch, uint64_t to) {
    // A call to an undefined weak function is a call to address 0.
    if (to == Transfer::kIndirect && branch.flow != Flow::IndirectCall &&
        branch.flow != Flow::IndirectJump)
      return;
    out_.map.transfers.push_back(
        {static_cast<uint32_t>(out_.map.arcs.size() - 1), branch.address, to});
  }

  const cfg::Graph& graph_;
  const CallFacts& facts_;
  Frequencies frequencies_;
  CounterPlacement out_;
};

// Kruskal's algorithm. The arcs that cannot be counted all join node 0 to different nodes, so they
// always fit in the tree.
void count_arcs_outside_costliest_tree(CounterPlacement& placement) {
  std::vector<std::pair<float, uint32_t>> order;
  order.reserve(placement.sites.size());
  for (const CounterSite& site : placement.sites) order.emplace_back(-site.cost, order.size());
  std::ranges::sort(order);

  std::vector<uint32_t> parents(placement.map.node_count);
  std::iota(parents.begin(), parents.end(), 0);
  const auto root_of = [&](uint32_t node) {
    for (; parents[node] != node; node = parents[node]) parents[node] = parents[parents[node]];
    return node;
  };
  for (const auto& [cost, index] : order) {
    profile::FlowArc& arc = placement.map.arcs[index];
    const auto [low, high] = std::minmax({root_of(arc.from), root_of(arc.to)});
    arc.is_counted = low == high;
    parents[high] = low;
  }
}

}  // namespace

CounterPlacement place_counters(const cfg::Program& program, const cfg::Graph& graph,
                                const CallFacts& facts,
                                absl::FunctionRef<bool(BlockId)> has_copied_table) {
  NetworkBuilder builder(graph, facts);
  for (const BlockId id : graph.blocks.ids()) builder.add_block(id, has_copied_table(id));
  CounterPlacement placement = std::move(builder).finish();
  for (const cfg::FunctionId region : graph.regions)
    placement.map.regions.push_back(program[region].range());
  count_arcs_outside_costliest_tree(placement);
  return placement;
}

}  // namespace temper::passes
