#include "passes/function.h"

#include <algorithm>
#include <utility>

namespace temper::passes {
namespace {

using isa::Flow;

Op original_op(const isa::Instruction& instruction) {
  if (!instruction.is_relative) return {instruction};
  return {.instruction = instruction,
          .link = instruction.flow == Flow::Call ? Link::Callee : Link::Original};
}

// An edge that the graph lacks leads to the original code, where it is always right to go on:
// a tail call, the end of the function, or the return from a call thought not to return.
void connect(Block& block, const profile::CountedFunction& counted, BlockId id) {
  const cfg::Graph& graph = counted.graph;
  const isa::Instruction& last = graph.last_instruction(id);
  Successor jump{{.address = last.target()}};
  Successor onward{{.address = last.end()}};
  for (const cfg::EdgeId edge_id : graph.edges_from(id)) {
    const cfg::Edge& edge = graph.edges[edge_id];
    const Successor successor{{edge.to}, counted.edge_counts[edge_id]};
    if (edge.kind == cfg::EdgeKind::Jump) jump = successor;
    if (edge.kind == cfg::EdgeKind::FallThrough) onward = successor;
    if (edge.kind == cfg::EdgeKind::Table) block.indirect.push_back(successor);
  }
  if (!jump.target.is_block()) jump.count = block.count - std::min(block.count, onward.count);

  if (last.is_direct_jump()) {
    block.branch = last;
    (last.flow == Flow::Jump ? block.next : block.taken) = jump;
  } else {
    block.branch =
        isa::Instruction{.address = onward.target.is_block() ? last.end() : last.address};
  }
  // A signal handler may step over a trap.
  if (last.may_continue() || last.flow == Flow::Trap) block.next = onward;
}

}  // namespace

uint32_t Block::body_size() const {
  uint32_t size = 0;
  for (const Op& op : ops) size += op.instruction.length;
  return size;
}

support::Bytes Function::bytes_of(const Op& op) const {
  const support::Bytes from = op.new_code == Op::kOriginalBytes
                                  ? program.binary().bytes_from(op.instruction.address)
                                  : support::Bytes(new_code).subspan(op.new_code);
  return from.first(op.instruction.length);
}

Op Function::make_op(const isa::x86::Encoded& code, uint64_t origin, Link link) {
  const Op op{{.address = origin,
               .length = code.length,
               .flow = code.flow,
               .field_offset = code.field_offset},
              static_cast<uint32_t>(new_code.size()),
              link};
  new_code.insert(new_code.end(), code.bytes().begin(), code.bytes().end());
  return op;
}

Op Function::make_op(const isa::x86::Encoded& code, uint64_t origin, Link link, uint64_t target) {
  Op op = make_op(code, origin, link);
  op.instruction.is_relative = true;
  op.instruction.distance = static_cast<int32_t>(target - origin);
  return op;
}

BlockId Function::split(BlockId id, size_t position) {
  Block& head = blocks[id];
  Block tail{.ops = {head.ops.begin() + position, head.ops.end()},
             .branch = head.branch,
             .taken = std::exchange(head.taken, {}),
             .next = std::exchange(head.next, Successor{{blocks.next_id()}, head.count}),
             .indirect = std::exchange(head.indirect, {}),
             .count = head.count,
             .region = head.region,
             .guest = head.guest,
             .branch_shift = std::exchange(head.branch_shift, 0)};
  head.ops.resize(position);
  head.branch = isa::Instruction{.address = tail.origin()};
  return add_block(std::move(tail));
}

BlockId Function::add_block(Block block) {
  const auto part = std::find_if(parts.rbegin(), parts.rend(), [&](const Part& each) {
    return blocks[each.blocks.front()].region == block.region;
  });
  part->blocks.push_back(blocks.next_id());
  return blocks.add(std::move(block));
}

Target Function::target_at(uint64_t address) const {
  const std::optional<BlockId> block = graph.block_starting_at(address);
  return block ? Target{*block} : Target{.address = address};
}

Function make_editable(const cfg::Program& program, const profile::CountedFunction& counted) {
  const cfg::Graph& graph = counted.graph;
  Function function{program, graph, counted.entry_count};
  function.calls = counted.calls;
  function.blocks.resize(graph.blocks.size());
  function.parts.resize(graph.regions.size());
  uint16_t region = 0;
  for (const BlockId id : graph.blocks.ids()) {
    while (!program[graph.regions[region]].range().contains(graph.blocks[id].address)) ++region;
    Block& block = function.blocks[id];
    block.region = region;
    block.count = counted.block_counts[id];
    block.ops.reserve(graph.blocks[id].instruction_count);
    for (const isa::Instruction& instruction : graph.instructions_of(id)) {
      if (!instruction.is_direct_jump()) block.ops.push_back(original_op(instruction));
    }
    connect(block, counted, id);
    function.parts[region].blocks.push_back(id);
  }
  return function;
}

}  // namespace temper::passes
