#pragma once

// A copy does without many of its original's instructions: padding, jumps, PLT stubs, the call and
// return around an inlined callee, and whatever else a pass deletes. So two instructions that ran
// one after the other need not have neighbouring origins. What the original would have run between
// them is found in its own control flow, as the way that passes over the least.

#include <absl/container/inlined_vector.h>

#include <optional>

#include "cfg/program.h"

namespace temper::profile {

struct Route {
  // Those that run before the goal.
  absl::InlinedVector<isa::Instruction, 4> instructions;
  // Where an inlined callee that holds the goal will return to; 0 if there is none.
  uint64_t return_address = 0;
  unsigned cost = 0;
};

// The goal that any indirect jump, indirect call or return meets. Then that ends the route.
constexpr uint64_t kAnyIndirect = UINT64_MAX;

bool is_indirect(isa::Flow flow);
std::optional<isa::Instruction> instruction_at(const cfg::Program& program, uint64_t address);

// From the instruction at `start`, which the copy did run, to `goal`.
std::optional<Route> route_after(const cfg::Program& program, uint64_t start, uint64_t goal,
                                 uint64_t return_address);
// The same from one that it may not have, so the route is empty if `start` is the goal.
std::optional<Route> route_from(const cfg::Program& program, uint64_t start, uint64_t goal,
                                uint64_t return_address);

}  // namespace temper::profile
