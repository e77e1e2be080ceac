#include "passes/counting/call_facts.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "isa/x86/probes.h"
#include "passes/liveness.h"
#include "support/parallel.h"

namespace temper::passes {
namespace {

using isa::Flow;
using isa::Instruction;
using isa::x86::kStatusFlags;

// Each round reaches one call deeper. What is still unknown after them stays assumed the worst.
constexpr unsigned kRoundsOfReturning = 3;

// Library functions that are called too often to check after, and never fork.
bool is_known_not_to_fork(std::string_view stub_name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"memcpy", "memmove", "memset", "memcmp",  "bcmp",   "memchr",        "strlen",
       "strcmp", "strncmp", "strchr", "malloc",  "calloc", "realloc",       "free",
       "_Znwm",  "_Znam",   "_ZdlPv", "_ZdlPvm", "_ZdaPv", "__tls_get_addr"});
  return std::ranges::find(kNames, stub_name.substr(0, stub_name.find('@'))) != kNames.end();
}

template <class Visit>
void for_each_exit(const cfg::Graph& graph, const Visit& visit) {
  for (const cfg::BlockId id : graph.blocks.ids()) {
    if (graph.blocks[id].exits) visit(graph.last_instruction(id));
  }
}

struct FlagUse {
  bool reads_on_entry = false;
  std::vector<uint64_t> read_after;  // callees whose flags it reads
};

FlagUse find_flag_use(const cfg::Program& program, const cfg::Graph& graph, bool shares_flags) {
  Liveness liveness(program, graph, shares_flags ? kStatusFlags : 0);
  FlagUse use{liveness.is_live_on_entry({}, kStatusFlags)};
  for (const cfg::BlockId id : graph.blocks.ids()) {
    uint32_t next = graph.blocks[id].first_instruction;
    for (const Instruction& instruction : graph.instructions_of(id)) {
      ++next;
      const bool is_tail_call = instruction.is_direct_jump() && graph.blocks[id].exits;
      if (is_tail_call
              ? shares_flags
              : instruction.flow == Flow::Call && liveness.is_live(id, next, kStatusFlags)) {
        use.read_after.push_back(instruction.target());
      }
    }
  }
  return use;
}

}  // namespace

CallFacts::CallFacts(const cfg::Program& program,
                     std::span<const profile::CountedFunction> functions)
    : program_(program), facts_(functions.size()) {
  for (uint32_t index = 0; index < functions.size(); ++index) {
    const cfg::Graph& graph = functions[index].graph;
    if (graph.doubt == cfg::Doubt::None) index_at_[program[graph.function].address] = index;
  }
  find_returning(functions);
  find_tail_callers(functions);
  find_flag_sharing(functions);
}

const CallFacts::Facts* CallFacts::find(uint64_t address) const {
  const auto found = index_at_.find(address);
  return found == index_at_.end() ? nullptr : &facts_[found->second];
}

void CallFacts::find_returning(std::span<const profile::CountedFunction> functions) {
  for (unsigned round = 0; round < kRoundsOfReturning; ++round) {
    const std::vector<uint8_t> returns =
        support::parallel_map(functions.size(), [&](size_t index) -> uint8_t {
          if (facts_[index].always_returns) return 1;
          const cfg::Graph& graph = functions[index].graph;
          if (std::ranges::any_of(graph.instructions,
                                  [&](const Instruction& each) { return interrupts_flow(each); })) {
            return 0;
          }
          bool only_returns = true;
          for_each_exit(
              graph, [&](const Instruction& last) { only_returns &= last.flow == Flow::Return; });
          return only_returns ? 1 : 0;
        });
    for (size_t index = 0; index < facts_.size(); ++index)
      facts_[index].always_returns = returns[index] != 0;
  }
}

void CallFacts::find_tail_callers(std::span<const profile::CountedFunction> functions) {
  std::vector<std::vector<uint32_t>> tail_callers(functions.size());
  std::vector<uint32_t> pending;
  for (uint32_t index = 0; index < functions.size(); ++index) {
    for_each_exit(functions[index].graph, [&](const Instruction& last) {
      if (!last.is_direct_jump() && last.flow != Flow::IndirectJump) return;
      const auto callee = last.is_direct_jump() ? index_at_.find(last.target()) : index_at_.end();
      if (callee != index_at_.end()) return tail_callers[callee->second].push_back(index);
      if (may_fork(last)) pending.push_back(index);
    });
  }
  while (!pending.empty()) {
    const uint32_t index = pending.back();
    pending.pop_back();
    if (std::exchange(facts_[index].tail_calls_outside, true)) continue;
    pending.insert(pending.end(), tail_callers[index].begin(), tail_callers[index].end());
  }
}

// Compilers never keep flags across a call, so nearly always the first round finds nothing.
void CallFacts::find_flag_sharing(std::span<const profile::CountedFunction> functions) {
  std::vector<uint32_t> examined(functions.size());
  std::iota(examined.begin(), examined.end(), 0);
  while (!examined.empty()) {
    const std::vector<FlagUse> uses = support::parallel_map(examined.size(), [&](size_t i) {
      return find_flag_use(program_, functions[examined[i]].graph,
                           facts_[examined[i]].shares_flags);
    });
    std::vector<uint32_t> newly_sharing;
    const auto mark = [&](uint32_t index) {
      if (!std::exchange(facts_[index].shares_flags, true)) newly_sharing.push_back(index);
    };
    std::vector<uint64_t> readers;
    for (size_t i = 0; i < uses.size(); ++i) {
      const bool reads_own_accord = uses[i].reads_on_entry && !facts_[examined[i]].shares_flags;
      if (reads_own_accord)
        readers.push_back(program_[functions[examined[i]].graph.function].address);
    }
    for (const FlagUse& use : uses) {
      for (const uint64_t callee : use.read_after) {
        if (const auto found = index_at_.find(callee); found != index_at_.end())
          mark(found->second);
      }
    }
    for (uint32_t index = 0; index < functions.size() && !readers.empty(); ++index) {
      const auto reaches_reader = [&](const Instruction& each) {
        return each.is_branch() &&
               std::ranges::binary_search(readers, each.is_relative ? each.target() : each.end());
      };
      if (std::ranges::any_of(functions[index].graph.instructions, reaches_reader)) mark(index);
    }
    examined = std::move(newly_sharing);
  }
}

bool CallFacts::interrupts_flow(const Instruction& instruction) const {
  if (instruction.flow == Flow::Call) {
    const Facts* callee = find(instruction.target());
    return callee == nullptr || !callee->always_returns;
  }
  return instruction.flow == Flow::IndirectCall ||
         (instruction.flow == Flow::Next && instruction.length == 2 &&
          isa::x86::is_system_call(program_.binary().bytes_from(instruction.address).first(2)));
}

bool CallFacts::may_fork(const Instruction& call) const {
  if (call.flow == Flow::IndirectCall || call.flow == Flow::IndirectJump) return true;
  if (const Facts* callee = find(call.target())) return callee->tail_calls_outside;
  const std::optional<cfg::FunctionId> stub = program_.function_starting_at(call.target());
  return !stub || program_[*stub].kind != cfg::FunctionKind::PltStub ||
         !is_known_not_to_fork(program_.name(*stub));
}

bool CallFacts::shares_flags(const cfg::Graph& graph) const {
  const Facts* facts = find(program_[graph.function].address);
  return facts == nullptr || facts->shares_flags;
}

}  // namespace temper::passes
