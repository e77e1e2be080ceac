#pragma once

#include "passes/calls/stack.h"
#include "unwind/frame_table.h"

namespace temper::passes {

// What a function alone says about inlining it, and inlining into it.
struct Candidate {
  bool may_host = false;
  // The blocks to inline; empty if it cannot be. Its other blocks are run in the original.
  BlockSet kept;
  bool uses_original = false;
  // The common entry that names its exception handler's personality, if it has an exception table.
  const unwind::Cie* personality = nullptr;
  double size = 0;       // of the kept blocks
  double path_size = 0;  // the bytes of them that an average call touches
};

Candidate examine_for_inlining(const cfg::Program& program,
                               const profile::CountedFunction& function, double largest_size);

}  // namespace temper::passes
