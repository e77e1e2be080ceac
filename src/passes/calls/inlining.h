#pragma once

// An inlined function, the guest, keeps its whole frame, return address included:
//
//   call f     becomes     lea rax, [back]; push rax; (f, without its ret); pop rsi; back:
//
// So unwinders, debuggers and the program itself see the same stack as after a call, and at any
// block the guest can go on in its original body, which returns to `back`. Only the blocks that ran
// are inlined; the others are reached that way.

#include <absl/container/flat_hash_map.h>

#include "passes/calls/plan.h"
#include "passes/function.h"

namespace temper::passes {

// A function's code, ready to be put into others. The entry is its first block.
struct Guest {
  uint64_t entry_count = 0;
  std::vector<Block> blocks;
  std::vector<Table> tables;
  std::vector<uint8_t> new_code;
  std::vector<profile::CallCount> calls;
  std::vector<cfg::FunctionId> functions;  // itself, then its own guests
};

// By function address.
using Guests = absl::flat_hash_map<uint64_t, Guest>;

// Inlines the planned calls of `function`, and keeps the part of it that `kept` names.
Guest make_guest(Function function, const BlockSet& kept, const CallPlan& plan,
                 const Guests& guests);

// For a function's own copy, whose counts lose the calls that were inlined elsewhere.
void inline_calls(Function& function, const CallPlan& plan, const Guests& guests);

}  // namespace temper::passes
