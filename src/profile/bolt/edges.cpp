#include "profile/bolt/edges.h"

#include "profile/check.h"
#include "profile/flow/graphs.h"
#include "profile/flow/observed.h"
#include "profile/flow/range_builder.h"

namespace temper::profile {
namespace {

using cfg::BlockId;

// BOLT does not cut blocks quite where temper does, so its edge may end inside the same block.
bool falls_through(const cfg::Graph& graph, BlockId id, const BranchCount& edge) {
  const isa::Instruction* source = graph.instruction_at(edge.from);
  const cfg::Block& block = graph.blocks[id];
  if (source == nullptr || edge.to <= edge.from || edge.to > block.range().end) return false;
  if (edge.to == block.range().end && !graph.last_instruction(id).may_continue()) return false;
  return source->is_call() || !can_branch(*source, edge.to);
}

class Converter {
 public:
  Converter(const cfg::Program& program, const std::vector<BranchCount>& edges)
      : program_(program), edges_(edges), falls_through_(edges.size()) {
    for (const BranchCount& edge : edges) arrivals_.push_back({edge.to, edge.count});
    std::ranges::stable_sort(arrivals_, {}, &Arrival::address);
  }

  BinaryCounts run(const BinaryCounts& counts) {
    struct Part {
      BinaryCounts counts;
      std::vector<size_t> fall_throughs;
    };
    BinaryCounts traces;
    const auto convert_graph = [&](const cfg::Graph& graph) {
      Part part;
      convert(graph, part.counts, part.fall_throughs);
      return part;
    };
    for (const Part& part :
         map_graphs(program_, functions_with_counts(program_, counts), convert_graph)) {
      traces.ranges.insert(traces.ranges.end(), part.counts.ranges.begin(),
                           part.counts.ranges.end());
      traces.branches.insert(traces.branches.end(), part.counts.branches.begin(),
                             part.counts.branches.end());
      for (const size_t index : part.fall_throughs) falls_through_[index] = true;
    }
    for (size_t index = 0; index < edges_.size(); ++index) {
      if (!falls_through_[index]) traces.branches.push_back(edges_[index]);
    }
    return traces;
  }

 private:
  struct Arrival {
    uint64_t address = 0;
    uint64_t count = 0;
  };

  void convert(const cfg::Graph& graph, BinaryCounts& traces,
               std::vector<size_t>& fall_throughs) const {
    RangeBuilder ranges(traces.ranges);
    uint64_t fallen_in = 0;
    const std::vector<bool> is_implied = find_implied_edges(graph);
    const auto [lowest, highest] =
        std::ranges::minmax_element(graph.blocks, {}, &cfg::Block::address);
    const support::AddressRange extent{lowest->address, highest->range().end};
    const auto near = within(edges_, &BranchCount::from, extent);
    const auto arrivals = within(arrivals_, &Arrival::address, extent);
    for (const BlockId id : graph.blocks.ids()) {
      const cfg::Block& block = graph.blocks[id];
      const isa::Instruction& last = graph.last_instruction(id);
      std::optional<uint64_t> fallen;
      uint64_t jumped = 0;
      uint64_t called = 0;
      for (const BranchCount& edge : within(near, &BranchCount::from, block.range())) {
        if (falls_through(graph, id, edge)) {
          fall_throughs.push_back(&edge - edges_.data());
          if (edge.to == block.range().end) fallen = fallen.value_or(0) + edge.count;
        } else if (edge.from == last.address && !last.is_call()) {
          jumped += edge.count;
        } else {
          called = std::max(called, edge.count);
        }
      }
      for (const cfg::EdgeId edge : graph.edges_from(id)) {
        if (fallen || graph.edges[edge].kind != cfg::EdgeKind::FallThrough ||
            !is_implied[support::index_of(edge)])
          continue;
        const auto jump =
            within(near, &BranchCount::from, graph.blocks[graph.edges[edge].to].range());
        if (!jump.empty()) fallen = jump.front().count;
      }
      uint64_t arrived = 0;
      for (const Arrival& each :
           within(arrivals, &Arrival::address, {block.address, block.address + 1}))
        arrived += each.count;
      const uint64_t count = std::max({arrived, fallen_in, fallen.value_or(0) + jumped, called});

      if (last.flow == isa::Flow::Return && count > jumped) {
        traces.branches.push_back({last.address, kOutside, count - jumped});
      }
      fallen_in = fallen.value_or(last.flow == isa::Flow::Next && !block.exits ? count : 0);
      ranges.add(block.address, last.address, count, fallen_in);
    }
  }

  const cfg::Program& program_;
  const std::vector<BranchCount>& edges_;
  std::vector<Arrival> arrivals_;
  std::vector<bool> falls_through_;
};

}  // namespace

std::vector<bool> find_implied_edges(const cfg::Graph& graph) {
  support::IdVector<BlockId, uint32_t> ways_in(graph.blocks.size());
  for (const cfg::Edge& edge : graph.edges) ++ways_in[edge.to];
  std::vector<bool> is_implied;
  is_implied.reserve(graph.edges.size());
  for (const cfg::Edge& edge : graph.edges) {
    const bool joins_two_jumps =
        edge.kind == cfg::EdgeKind::FallThrough && ways_in[edge.to] == 1 &&
        graph.last_instruction(edge.from).flow == isa::Flow::ConditionalJump &&
        !graph.blocks[edge.from].exits &&
        graph.instructions_of(edge.to).front().flow == isa::Flow::Jump &&
        !graph.blocks[edge.to].exits;
    is_implied.push_back(joins_two_jumps || edge.kind == cfg::EdgeKind::Unwind);
  }
  return is_implied;
}

void edges_to_traces(const cfg::Program& program, BinaryCounts& counts) {
  if (counts.branches.empty()) return;
  BinaryCounts traces = Converter(program, counts.branches).run(counts);
  counts.branches = std::move(traces.branches);
  counts.ranges = std::move(traces.ranges);
  normalize(counts);
}

}  // namespace temper::profile
