#pragma once

// BOLT's dynamic statistics: what a profile says the code executes in a given layout.

#include <array>
#include <string_view>

#include "cfg/program.h"
#include "profile/counted_function.h"

namespace temper::report {

// In printed order.
enum class Counter : uint8_t {
  ForwardBranches,
  ForwardBranchesTaken,
  BackwardBranches,
  BackwardBranchesTaken,
  UnconditionalBranches,
  Calls,
  IndirectCalls,
  PltCalls,
  Instructions,
  Loads,
  Stores,
  JumpTableBranches,
  UnknownIndirectBranches,
  TotalBranches,
  TakenBranches,
  ConditionalNotTaken,
  ConditionalTaken,
  ConditionalBranches,
  VeneerCalls,
};
constexpr size_t kCounterCount = static_cast<size_t>(Counter::VeneerCalls) + 1;

// The counters that apply to `arch`, in printed order.
std::vector<Counter> counters_for(isa::Arch arch);
// "taken branches"
std::string_view name_of(Counter counter);
// "taken-branches"
std::string key_of(Counter counter);

class Counters {
 public:
  uint64_t operator[](Counter counter) const;
  // Not for the five sums, TotalBranches to ConditionalBranches, which are always computed.
  void add(Counter counter, uint64_t amount) { values_[static_cast<size_t>(counter)] += amount; }
  void add_conditional(bool is_forward, uint64_t executed, uint64_t taken);
  // For a jump that is not through a table. It is a tail call where it left the function.
  void add_indirect_jump(uint64_t executed, uint64_t leaving);
  Counters& operator+=(const Counters& other);
  Counters& operator-=(const Counters& other);
  bool operator==(const Counters&) const = default;

 private:
  std::array<uint64_t, kCounterCount> values_{};
};

// Adds `count` runs of the instruction at the start of `code`: itself, its memory use, and its call
// if it is a call instruction. What a jump adds depends on the layout, and is up to the caller.
void count_instruction(const cfg::Program& program, const isa::Instruction& instruction,
                       support::Bytes code, uint64_t count, Counters& counters);
// Adds `count` direct calls or tail calls.
void count_direct_call(const cfg::Program& program, uint64_t target, uint64_t count,
                       Counters& counters);

// Whether the function adds to the counters. A PLT stub is counted with the calls to it.
bool is_counted(const cfg::Program& program, const profile::CountedFunction& function);
// In the layout that the function has in the binary.
Counters counters_of(const cfg::Program& program, const profile::CountedFunction& function);

}  // namespace temper::report
