#pragma once

#include <span>
#include <string_view>

#include "passes/function.h"

namespace temper::passes {

// Sees each function before the first pass, under the name kOriginal, and after every pass. It is
// called from several threads.
class Observer {
 public:
  static constexpr std::string_view kOriginal = "original";

  virtual ~Observer() = default;
  virtual void observe(std::string_view /*pass*/, const Function& /*function*/) {}
};

// What the passes know of the whole program.
struct Context {
  // Blocks with at least this count make up nearly all that ran.
  uint64_t hot_count = 1;
  // Counts inferred from plain samples rank functions well, but not the arms of a branch.
  bool trusts_branches = true;

  static Context of(std::span<const profile::CountedFunction> functions,
                    profile::Evidence evidence);
};

struct Pass {
  std::string_view name;
  void (*run)(Function& function, const Context& context);
};

// In the order in which they run.
std::span<const Pass> optimization_passes();

void optimize(Function& function, const Context& context, Observer& observer);

}  // namespace temper::passes
