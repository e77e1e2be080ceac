#include "passes/liveness.h"

namespace temper::passes {

Liveness::Liveness(const cfg::Program& program, const cfg::Graph& graph, Mask read_outside,
                   Mask returned)
    : program_(program),
      graph_(graph),
      read_outside_(read_outside),
      returned_(returned),
      uses_(graph.instructions.size()),
      dead_on_entry_(graph.blocks.size()) {}

const Liveness::Use& Liveness::use_of(uint32_t index) {
  Use& use = uses_[index];
  if (use.is_known) return use;
  const isa::Instruction& instruction = graph_.instructions[index];
  const auto effects =
      isa::x86::effects_of(instruction, program_.binary().bytes_from(instruction.address));
  use = {effects.reads, effects.kills, true};
  if (instruction.is_call()) use.reads |= read_outside_;
  if (instruction.flow == isa::Flow::Return) use.reads |= returned_;
  // A probe is a one-byte nop, and its arguments may have no other use.
  if (instruction.role == isa::Role::Padding && instruction.length == 1) {
    use.reads |= isa::x86::kAllGprs;
  }
  return use;
}

bool Liveness::is_live(cfg::BlockId block, uint32_t index, Mask registers) {
  struct Step {
    cfg::BlockId block;
    uint32_t index;
    Mask registers;
  };
  // Blocks are assumed dead as they are queued, which is taken back if a read turns up.
  std::vector<Step> steps{{block, index, registers}};
  const auto found_read = [&] {
    for (size_t i = 1; i < steps.size(); ++i) dead_on_entry_[steps[i].block] &= ~steps[i].registers;
    return true;
  };
  for (size_t i = 0; i < steps.size(); ++i) {
    auto [id, at, unread] = steps[i];
    const cfg::Block& current = graph_.blocks[id];
    const Mask on_entry = unread;
    for (; unread != 0 && at < current.first_instruction + current.instruction_count; ++at) {
      const Use& use = use_of(at);
      if ((use.reads & unread) != 0) return found_read();
      unread &= ~use.kills;
    }
    if (current.exits && (unread & read_outside_) != 0) return found_read();
    for (const cfg::EdgeId edge_id : graph_.edges_from(id)) {
      const cfg::Edge& edge = graph_.edges[edge_id];
      // The unwinder hands a landing pad the callee-saved registers, from anywhere in the block.
      const Mask passed = edge.kind == cfg::EdgeKind::Unwind
                              ? on_entry & isa::x86::kAllGprs & ~isa::x86::kCallerSavedGprs
                              : unread;
      const Mask unsearched = passed & ~dead_on_entry_[edge.to];
      if (unsearched == 0) continue;
      dead_on_entry_[edge.to] |= unsearched;
      steps.push_back({edge.to, graph_.blocks[edge.to].first_instruction, unsearched});
    }
  }
  return false;
}

}  // namespace temper::passes
