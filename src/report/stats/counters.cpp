#include "report/stats/counters.h"

#include <algorithm>

#include "cfg/veneers.h"
#include "isa/details.h"

namespace temper::report {
namespace {

using enum Counter;
using profile::CountedFunction;

constexpr std::array<std::string_view, kCounterCount> kNames{
    "executed forward branches",
    "taken forward branches",
    "executed backward branches",
    "taken backward branches",
    "executed unconditional branches",
    "all function calls",
    "indirect calls",
    "PLT calls",
    "executed instructions",
    "executed load instructions",
    "executed store instructions",
    "taken jump table branches",
    "taken unknown indirect branches",
    "total branches",
    "taken branches",
    "non-taken conditional branches",
    "taken conditional branches",
    "all conditional branches",
    "linker-inserted veneer calls",
};

std::optional<cfg::EdgeId> find_edge(const cfg::Graph& graph, cfg::BlockId block,
                                     cfg::EdgeKind kind) {
  for (const cfg::EdgeId edge : graph.edges_from(block)) {
    if (graph.edges[edge].kind == kind) return edge;
  }
  return std::nullopt;
}

uint64_t count_leaving(const CountedFunction& function, uint64_t site) {
  uint64_t count = 0;
  for (const profile::CallCount& call :
       std::ranges::equal_range(function.calls, site, {}, &profile::CallCount::site)) {
    count += call.count;
  }
  return count;
}

uint64_t taken_count(const CountedFunction& function, cfg::BlockId block) {
  const cfg::Graph& graph = function.graph;
  if (const auto jump = find_edge(graph, block, cfg::EdgeKind::Jump)) {
    return function.edge_counts[*jump];
  }
  // A tail call takes whatever does not stay in the function.
  uint64_t count = function.block_counts[block];
  for (const cfg::EdgeId edge : graph.edges_from(block)) {
    count -= std::min(count, function.edge_counts[edge]);
  }
  return count;
}

void count_jump(const cfg::Program& program, const CountedFunction& function, cfg::BlockId block,
                Counters& counters) {
  const cfg::Graph& graph = function.graph;
  const isa::Instruction& jump = graph.last_instruction(block);
  const uint64_t count = function.block_counts[block];
  if (jump.is_direct_jump()) {
    const auto edge = find_edge(graph, block, cfg::EdgeKind::Jump);
    const uint64_t taken = taken_count(function, block);
    if (!edge) count_direct_call(program, jump.target(), taken, counters);
    if (jump.flow == isa::Flow::ConditionalJump) {
      counters.add_conditional(!edge || graph.edges[*edge].to > block, count, taken);
    } else if (edge) {
      counters.add(UnconditionalBranches, count);
    }
  } else if (jump.flow == isa::Flow::IndirectJump) {
    if (graph.table_of(block) != nullptr) {
      counters.add(JumpTableBranches, count);
    } else {
      counters.add_indirect_jump(count, count_leaving(function, jump.address));
    }
  }
}

}  // namespace

std::vector<Counter> counters_for(isa::Arch arch) {
  std::vector<Counter> counters(arch == isa::Arch::AArch64 ? kCounterCount : kCounterCount - 1);
  for (size_t i = 0; i < counters.size(); ++i) counters[i] = static_cast<Counter>(i);
  return counters;
}

std::string_view name_of(Counter counter) { return kNames[static_cast<size_t>(counter)]; }

std::string key_of(Counter counter) {
  std::string key(name_of(counter));
  std::ranges::replace(key, ' ', '-');
  return key;
}

uint64_t Counters::operator[](Counter counter) const {
  const Counters& self = *this;
  switch (counter) {
    case TotalBranches:
      return self[ConditionalBranches] + self[UnconditionalBranches];
    case TakenBranches:
      return self[ConditionalTaken] + self[UnconditionalBranches];
    case ConditionalNotTaken:
      return self[ConditionalBranches] - self[ConditionalTaken];
    case ConditionalTaken:
      return self[ForwardBranchesTaken] + self[BackwardBranchesTaken];
    case ConditionalBranches:
      return self[ForwardBranches] + self[BackwardBranches];
    default:
      return values_[static_cast<size_t>(counter)];
  }
}

void Counters::add_conditional(bool is_forward, uint64_t executed, uint64_t taken) {
  add(is_forward ? ForwardBranches : BackwardBranches, executed);
  add(is_forward ? ForwardBranchesTaken : BackwardBranchesTaken, std::min(executed, taken));
}

void Counters::add_indirect_jump(uint64_t executed, uint64_t leaving) {
  leaving = std::min(executed, leaving);
  add(Calls, leaving);
  add(IndirectCalls, leaving);
  add(UnknownIndirectBranches, executed - leaving);
}

Counters& Counters::operator-=(const Counters& other) {
  for (size_t i = 0; i < kCounterCount; ++i) values_[i] -= other.values_[i];
  return *this;
}

Counters& Counters::operator+=(const Counters& other) {
  for (size_t i = 0; i < kCounterCount; ++i) values_[i] += other.values_[i];
  return *this;
}

void count_instruction(const cfg::Program& program, const isa::Instruction& instruction,
                       support::Bytes code, uint64_t count, Counters& counters) {
  counters.add(Instructions, count);
  const isa::MemoryUse use = isa::memory_use(program.arch(), code);
  if (use.loads) counters.add(Loads, count);
  if (use.stores) counters.add(Stores, count);
  if (instruction.flow == isa::Flow::Call) {
    count_direct_call(program, instruction.target(), count, counters);
  } else if (instruction.flow == isa::Flow::IndirectCall) {
    counters.add(Calls, count);
    counters.add(IndirectCalls, count);
  }
}

void count_direct_call(const cfg::Program& program, uint64_t target, uint64_t count,
                       Counters& counters) {
  counters.add(Calls, count);
  const auto callee = program.function_containing(target);
  if (callee && program[*callee].kind == cfg::FunctionKind::PltStub) {
    // The stub's own jump loads its target, and is one more call.
    for (const Counter counter : {PltCalls, Calls, IndirectCalls, Instructions, Loads}) {
      counters.add(counter, count);
    }
  } else if (cfg::veneer_target(program, target)) {
    counters.add(VeneerCalls, count);
  }
}

bool is_counted(const cfg::Program& program, const CountedFunction& function) {
  return function.graph.doubt == cfg::Doubt::None &&
         program[function.graph.function].kind != cfg::FunctionKind::PltStub;
}

Counters counters_of(const cfg::Program& program, const CountedFunction& function) {
  Counters counters;
  if (!is_counted(program, function)) return counters;
  for (const cfg::BlockId block : function.graph.blocks.ids()) {
    const uint64_t count = function.block_counts[block];
    if (count == 0) continue;
    for (const isa::Instruction& instruction : function.graph.instructions_of(block)) {
      count_instruction(program, instruction, program.binary().bytes_from(instruction.address),
                        count, counters);
    }
    count_jump(program, function, block, counters);
  }
  return counters;
}

}  // namespace temper::report
