#include "passes/calls/scratch.h"

#include <algorithm>
#include <utility>

#include "isa/x86/calls.h"
#include "passes/liveness.h"
#include "support/parallel.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;
using isa::Flow;
using isa::Instruction;

constexpr x86::RegisterMask kScratchMask = x86::mask_of(kScratch);

bool names_scratch(const cfg::Program& program, const Instruction& instruction) {
  const support::Bytes code = program.binary().bytes_from(instruction.address);
  if (!x86::may_use_high_registers(code.first(instruction.length))) return false;
  const x86::Effects effects = x86::effects_of(instruction, code);
  return ((effects.reads | effects.writes) & kScratchMask) != 0;
}

// No compiler can see what such a call preserves.
bool is_opaque_call(const cfg::Program& program, const Instruction& call) {
  if (call.flow == Flow::IndirectCall) {
    return !x86::may_call_tls_descriptor(program.binary().bytes_from(call.address));
  }
  if (call.flow != Flow::Call) return false;
  const std::optional<cfg::FunctionId> callee = program.function_starting_at(call.target());
  return callee && program[*callee].kind == cfg::FunctionKind::PltStub && program.may_return(call);
}

// A retpoline, or another short stand-in for a branch through a register.
bool is_to_thunk(const cfg::Program& program, const Instruction& branch) {
  constexpr size_t kLargestThunk = 32;
  if (branch.flow != Flow::Call && !branch.is_direct_jump()) return false;
  const std::optional<cfg::FunctionId> callee = program.function_starting_at(branch.target());
  if (!callee || program[*callee].size > kLargestThunk) return false;
  if (program[*callee].kind == cfg::FunctionKind::PltStub) return false;
  const cfg::Graph graph = cfg::build_graph(program, *callee);
  return graph.doubt != cfg::Doubt::None ||
         std::ranges::any_of(graph.instructions,
                             [&](const Instruction& each) { return names_scratch(program, each); });
}

}  // namespace

ScratchUse::ScratchUse(const Callees& callees) : callees_(callees) {
  uses_ = support::parallel_map(callees.size(), [&](size_t index) {
    const cfg::Graph& graph = callees[index].graph;
    return graph.doubt == cfg::Doubt::None ? find_own_use(graph) : Use{.is_received = true};
  });
  pass_up_to_callers();
}

ScratchUse::Use ScratchUse::find_own_use(const cfg::Graph& graph) const {
  const cfg::Program& program = callees_.program();
  const auto is_named_by = [&](const Instruction& each) { return names_scratch(program, each); };
  if (std::ranges::none_of(graph.instructions, is_named_by)) {
    const auto is_opaque = [&](const Instruction& each) { return is_opaque_call(program, each); };
    return {.is_destroyed = std::ranges::any_of(graph.instructions, is_opaque)};
  }
  Liveness liveness(program, graph, 0);
  // Compilers never need the rest of a register whose low byte they set.
  liveness.let_any_write_kill();
  Use use{.is_named = true, .is_received = liveness.is_live_on_entry({}, kScratchMask)};
  use.is_destroyed = !use.is_received;
  const auto calls_thunk = [&](const Instruction& each) { return is_to_thunk(program, each); };
  if (std::ranges::any_of(graph.instructions, calls_thunk)) return use;
  for (const cfg::BlockId id : graph.blocks.ids()) {
    uint32_t next = graph.blocks[id].first_instruction;
    bool may_be_argument = false;
    for (const Instruction& instruction : graph.instructions_of(id)) {
      ++next;
      may_be_argument = may_be_argument || is_named_by(instruction);
      if (!instruction.is_call()) continue;
      const bool is_unknown = may_be_argument && instruction.flow == Flow::IndirectCall;
      if (!is_unknown && !liveness.is_live(id, next, kScratchMask)) {
        use.free_calls.push_back(instruction.address);
      }
      may_be_argument = false;
    }
  }
  std::ranges::sort(use.free_calls);
  return use;
}

// A function that neither names nor destroys the register treats it as its direct callees do.
void ScratchUse::pass_up_to_callers() {
  std::vector<std::vector<uint32_t>> callers(uses_.size());
  for (uint32_t caller = 0; caller < uses_.size(); ++caller) {
    if (uses_[caller].is_named) continue;
    for (const Instruction& each : callees_[caller].graph.instructions) {
      if (each.flow != Flow::Call && !each.is_direct_jump()) continue;
      const std::optional<uint32_t> callee = callees_.find(each.target());
      if (callee && callees_.program().may_return(each)) callers[*callee].push_back(caller);
    }
  }
  for (bool Use::* const fact : {&Use::is_received, &Use::is_destroyed}) {
    std::vector<uint32_t> pending;
    for (uint32_t index = 0; index < uses_.size(); ++index) {
      if (uses_[index].*fact) pending.push_back(index);
    }
    while (!pending.empty()) {
      const uint32_t callee = pending.back();
      pending.pop_back();
      for (const uint32_t caller : callers[callee]) {
        Use& use = uses_[caller];
        if (use.is_destroyed || std::exchange(use.*fact, true)) continue;
        pending.push_back(caller);
      }
    }
  }
}

bool ScratchUse::is_free_around(uint32_t caller, const Instruction& call, uint32_t callee) const {
  const Use& own = uses_[caller];
  const bool is_lost_anyway = uses_[callee].is_destroyed || call.flow == Flow::IndirectCall;
  if (uses_[callee].is_received) return false;
  const bool is_dead =
      own.is_named ? std::ranges::binary_search(own.free_calls, call.address) : !own.is_received;
  return is_dead && (is_lost_anyway || own.is_destroyed);
}

}  // namespace temper::passes
