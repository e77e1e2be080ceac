#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "passes/pipeline.h"
#include "rewrite/additions.h"
#include "support/progress.h"

namespace temper::rewrite {

// A way to test the rewriter: every function is copied, with its blocks in a random order.
struct Stress {
  uint64_t seed = 0;
  // Fills the original bodies of closed functions with traps, so that running one is noticed.
  bool traps = false;
};

struct Options {
  // Functions for which this is false stay as they are. Called from several threads.
  std::function<bool(cfg::FunctionId)> is_selected = [](cfg::FunctionId) { return true; };
  std::optional<Stress> stress;
};

// What became of one function.
struct Verdict {
  cfg::FunctionId function{};
  double executed = 0;        // instructions, on the profile's scale
  std::string_view obstacle;  // why it was left alone; empty if it was copied
  bool is_patched = false;    // its old entry leads to the copy
};

struct Result {
  // Has no code if nothing could be copied.
  Additions additions;
  std::vector<Verdict> verdicts;
};

Result optimize(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                profile::Evidence evidence, const Options& options, passes::Observer& observer,
                support::Progress& progress);

}  // namespace temper::rewrite
