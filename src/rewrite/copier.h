#pragma once

// The steps that every kind of rewrite shares: which functions may be copied, and where their
// entries may be patched.

#include <absl/functional/function_ref.h>

#include <optional>
#include <vector>

#include "passes/calls/callees.h"
#include "rewrite/copy.h"
#include "rewrite/references.h"
#include "rewrite/result.h"
#include "support/progress.h"

namespace temper::rewrite {

// Every function of the program but the PLT stubs, with counts of zero.
std::vector<profile::CountedFunction> all_functions(const cfg::Program& program);

// Edits the function at an index. The copy is then assembled, and may be given finishing touches.
struct Treatment {
  absl::FunctionRef<void(size_t, passes::Function&)> edit;
  absl::FunctionRef<void(size_t, const cfg::Graph&, const References&, Copy&)> finish;
  // If set, sees all the functions before any is edited.
  std::function<void(const passes::Callees&)> prepare;
};

struct Copies {
  // Both are by index in the functions given.
  std::vector<std::optional<Copy>> copies;
  std::vector<Verdict> verdicts;
};

// Works in parallel, and frees each function when it is done.
Copies copy_functions(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                      const Selection& selection, const Treatment& treatment,
                      support::Progress& progress);

}  // namespace temper::rewrite
