#include "cfg/graph.h"

#include <algorithm>
#include <numeric>

namespace temper::cfg {

std::string_view describe(Doubt doubt) {
  switch (doubt) {
    case Doubt::None:
      return "understood";
    case Doubt::Undecodable:
      return "holds bytes that are not instructions";
    case Doubt::JumpIntoInstruction:
      return "jumps into the middle of an instruction";
    case Doubt::CallsOwnInterior:
      return "calls into its own body";
    case Doubt::BadExceptionTable:
      return "has an exception table of an unknown form";
  }
  return {};
}

std::optional<BlockId> Graph::block_containing(uint64_t address) const {
  const auto nth = [&](size_t position) {
    return blocks_by_address.empty() ? static_cast<BlockId>(position) : blocks_by_address[position];
  };
  size_t low = 0;
  for (size_t high = blocks.size(); low < high;) {
    const size_t middle = (low + high) / 2;
    blocks[nth(middle)].address <= address ? low = middle + 1 : high = middle;
  }
  if (low == 0 || !blocks[nth(low - 1)].range().contains(address)) return std::nullopt;
  return nth(low - 1);
}

std::optional<BlockId> Graph::block_starting_at(uint64_t address) const {
  const std::optional<BlockId> block = block_containing(address);
  return block && blocks[*block].address == address ? block : std::nullopt;
}

const isa::Instruction* Graph::instruction_at(uint64_t address) const {
  const std::optional<BlockId> block = block_containing(address);
  if (!block) return nullptr;
  const auto candidates = instructions_of(*block);
  const auto found = std::ranges::lower_bound(candidates, address, {}, &isa::Instruction::address);
  return found != candidates.end() && found->address == address ? &*found : nullptr;
}

const JumpTable* Graph::table_of(BlockId id) const {
  const uint32_t last = blocks[id].first_instruction + blocks[id].instruction_count - 1;
  const auto found = std::ranges::lower_bound(tables, last, {}, &JumpTable::jump);
  return found != tables.end() && found->jump == last ? &*found : nullptr;
}

Predecessors::Predecessors(const Graph& graph)
    : starts_(graph.blocks.size() + 2), edges_(graph.edges.size()) {
  for (const Edge& edge : graph.edges) ++starts_[support::index_of(edge.to) + 2];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const EdgeId id : graph.edges.ids()) {
    edges_[starts_[support::index_of(graph.edges[id].to) + 1]++] = id;
  }
}

std::span<const EdgeId> Predecessors::of(BlockId block) const {
  const uint32_t index = support::index_of(block);
  return std::span(edges_).subspan(starts_[index], starts_[index + 1] - starts_[index]);
}

}  // namespace temper::cfg
