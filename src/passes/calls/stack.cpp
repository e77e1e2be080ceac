#include "passes/calls/stack.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "isa/x86/calls.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;
using isa::Flow;
using x86::Gpr;
using x86::kPushSize;
using x86::Verb;

// How far below the return address a register points, if that is known.
using Depth = std::optional<int64_t>;

Depth plus(Depth depth, int64_t distance) { return depth ? Depth(*depth + distance) : depth; }

struct Frame {
  Depth stack = 0;
  Depth base;

  bool operator==(const Frame&) const = default;

  Depth of(Gpr gpr) const { return gpr == Gpr::Rsp ? stack : gpr == Gpr::Rbp ? base : Depth(); }
  Depth of(const x86::Place& place) const {
    if (!place.is_memory() || place.memory.index != Gpr::None) return {};
    return plus(of(place.memory.base), -place.memory.displacement);
  }
  Frame joined(const Frame& other) const {
    return {stack == other.stack ? stack : Depth(), base == other.base ? base : Depth()};
  }
};

bool may_change_return_address(const x86::Effects& effects, const Frame& frame) {
  const auto reaches = [&](const x86::Place& place) {
    const Depth depth = frame.of(place);
    return depth && *depth > -kPushSize && *depth < std::max(place.bits / 8, 1);
  };
  // Whoever is given the frame's address can find the return address beside it.
  const x86::Place& source = effects.verb == Verb::Push ? effects.first : effects.second;
  const bool is_frame_address =
      (source.is(Gpr::Rbp) && effects.verb != Verb::Leave) ||
      (effects.verb == Verb::LoadAddress && source.memory == x86::MemoryAddress{Gpr::Rbp});
  if (is_frame_address && frame.base == kPushSize && !effects.first.is(Gpr::Rsp)) return true;
  if (effects.verb == Verb::Push) return frame.stack && *frame.stack < 0;
  return reaches(effects.first) || (reaches(effects.second) && effects.verb != Verb::Move) ||
         (effects.second.is(Gpr::Rsp) && frame.stack == 0);
}

// What the instruction puts in its first operand, which is a register.
Depth result_of(const x86::Effects& effects, const Frame& frame) {
  if (effects.first.bits != 64) return {};
  const x86::Place& source = effects.second;
  if (effects.verb == Verb::LoadAddress) return frame.of(source);
  if (effects.verb == Verb::Move && source.is_register()) return frame.of(source.gpr);
  if (!source.is_immediate()) return {};
  if (effects.verb == Verb::Add) return plus(frame.of(effects.first.gpr), -source.immediate);
  if (effects.verb == Verb::Subtract) return plus(frame.of(effects.first.gpr), source.immediate);
  return {};
}

Frame after(const x86::Effects& effects, const Frame& frame) {
  if (effects.verb == Verb::Push) return {plus(frame.stack, kPushSize), frame.base};
  if (effects.verb == Verb::Leave) return {plus(frame.base, -kPushSize), {}};
  Frame next = frame;
  for (const auto& [gpr, depth] : {std::pair(Gpr::Rsp, &next.stack), {Gpr::Rbp, &next.base}}) {
    if ((effects.writes & x86::mask_of(gpr)) == 0) continue;
    *depth = effects.first.is(gpr) ? result_of(effects, frame) : Depth();
  }
  if (effects.verb == Verb::Pop && !effects.first.is(Gpr::Rsp)) {
    next.stack = plus(frame.stack, -kPushSize);
  }
  return next;
}

class StackWalk {
 public:
  StackWalk(const cfg::Program& program, const profile::CountedFunction& function)
      : binary_(program.binary()), function_(function), graph_(function.graph) {}

  bool run(const BlockSet& blocks) const {
    support::IdVector<cfg::BlockId, std::optional<Frame>> frames(graph_.blocks.size());
    frames.front() = Frame{};
    std::vector<cfg::BlockId> pending{cfg::BlockId{}};
    while (!pending.empty()) {
      const cfg::BlockId id = pending.back();
      pending.pop_back();
      Frame frame = *frames[id];
      if (!walk(id, frame)) return false;
      for (const cfg::EdgeId edge_id : graph_.edges_from(id)) {
        const cfg::Edge& edge = graph_.edges[edge_id];
        if (edge.kind == cfg::EdgeKind::Unwind || !blocks[edge.to]) continue;
        const Frame joined = frame.joined(frames[edge.to].value_or(frame));
        if (std::exchange(frames[edge.to], joined) != joined) pending.push_back(edge.to);
      }
    }
    return true;
  }

 private:
  bool walk(cfg::BlockId id, Frame& frame) const {
    for (const isa::Instruction& instruction : graph_.instructions_of(id)) {
      if (instruction.flow != Flow::Next) continue;
      const x86::Effects effects = effects_of(instruction);
      // A system call may come back on another stack.
      if (effects.verb == Verb::SystemCall || may_change_return_address(effects, frame))
        return false;
      frame = after(effects, frame);
      if (frame.stack && *frame.stack < 0) return false;
    }
    return may_end(id, frame);
  }

  bool may_end(cfg::BlockId id, const Frame& frame) const {
    const isa::Instruction& last = graph_.last_instruction(id);
    if (last.flow == Flow::Return)
      return frame.stack == 0 && !effects_of(last).first.is_immediate();
    if (last.is_direct_jump()) return frame.stack == 0 || jumps_within(id);
    if (last.flow != Flow::IndirectJump) return true;
    const bool has_left =
        std::ranges::binary_search(function_.calls, last.address, {}, &profile::CallCount::site);
    if (const cfg::JumpTable* table = graph_.table_of(id)) return table->is_proven && !has_left;
    return has_left && frame.stack == 0 && (effects_of(last).reads & x86::mask_of(Gpr::Rsp)) == 0;
  }

  bool jumps_within(cfg::BlockId id) const {
    for (const cfg::EdgeId edge : graph_.edges_from(id)) {
      if (graph_.edges[edge].kind == cfg::EdgeKind::Jump) return true;
    }
    return false;
  }

  x86::Effects effects_of(const isa::Instruction& instruction) const {
    return x86::effects_of(instruction, binary_.bytes_from(instruction.address));
  }

  const elf::Binary& binary_;
  const profile::CountedFunction& function_;
  const cfg::Graph& graph_;
};

}  // namespace

bool returns_to_its_caller(const cfg::Program& program, const profile::CountedFunction& function,
                           const BlockSet& blocks) {
  return StackWalk(program, function).run(blocks);
}

}  // namespace temper::passes
