#pragma once

#include <set>
#include <span>
#include <string_view>

#include "passes/calls/inlining.h"

namespace temper::passes {

// Sees each function before the first pass, under the name kOriginal, and after every pass. It is
// called from several threads.
class Observer {
 public:
  static constexpr std::string_view kOriginal = "original";

  virtual ~Observer() = default;
  virtual void observe(std::string_view /*pass*/, const Function& /*function*/) {}
};

struct Context;

struct Pass {
  std::string_view name;
  // Null for those that are part of placing the copies.
  void (*run)(Function& function, const Context& context);
  // Counts inferred from plain samples rank functions well, but not the arms of a branch.
  bool needs_branch_counts = false;
  bool is_default = true;
};

constexpr std::string_view kBlockOrder = "block-order";
constexpr std::string_view kFunctionOrder = "function-order";
constexpr std::string_view kPointers = "pointers";

// In the order in which they run.
std::span<const Pass> optimization_passes();

// By name.
using PassSet = std::set<std::string_view>;
PassSet default_passes();

// What the passes know of the whole program.
struct Context {
  PassSet passes;
  // Blocks with at least this count make up nearly all that ran.
  uint64_t hot_count = 1;
  CallPlan calls;
  Guests guests;
};

// `is_eager` is as in CallOptions.
Context make_context(const Callees& callees, PassSet passes, profile::Evidence evidence,
                     bool is_eager = false);

void optimize(Function& function, const Context& context, Observer& observer);

}  // namespace temper::passes
