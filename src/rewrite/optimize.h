#pragma once

#include <vector>

#include "passes/pipeline.h"
#include "rewrite/result.h"
#include "support/progress.h"

namespace temper::rewrite {

struct Choices {
  Selection functions;
  passes::PassSet passes;
};

// Copies the functions that ran, in a faster layout.
Result optimize(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                profile::Evidence evidence, const Choices& choices, passes::Observer& observer,
                support::Progress& progress);

struct StressOptions {
  uint64_t seed = 0;
  // Fills the original bodies of closed functions with traps, so that running one is noticed.
  bool traps = false;
};

// A test of the rewriter: copies every function, with its blocks in a random order.
Result stress(const cfg::Program& program, const StressOptions& options, const Choices& choices,
              support::Progress& progress);

}  // namespace temper::rewrite
