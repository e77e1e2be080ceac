#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "passes/calls/callees.h"
#include "passes/calls/scratch.h"
#include "passes/calls/stack.h"

namespace temper::passes {

// Which calls to promote and to inline, decided for the whole program before any is edited.
struct CallPlan {
  // A function that is inlined somewhere.
  struct Inlined {
    uint32_t index = 0;  // in the Callees
    BlockSet kept;
  };

  struct Promoted {
    profile::CallCount usual;  // the target to test for
    Scratch scratch;
  };

  // Both by the address of the call.
  absl::flat_hash_map<uint64_t, Promoted> promoted;
  absl::flat_hash_map<uint64_t, InliningScratch> inlined_calls;
  // The functions of a round inline only those of earlier rounds.
  std::vector<std::vector<Inlined>> rounds;
  // By function address, the share of its calls that still reach its own copy, if not all do.
  absl::flat_hash_map<uint64_t, double> remaining;
  // The addresses of the functions whose inlined code may go on in their original body.
  absl::flat_hash_set<uint64_t> continued_in_original;
};

// The copy of a function that gets less than this share of its calls inlines nothing itself.
constexpr double kLeastShareToInline = 0.5;

struct CallOptions {
  bool promotes = true;
  bool inlines = true;
  // For tests: does whatever is safe and small, however rarely it runs.
  bool is_eager = false;
};

CallPlan plan_calls(const Callees& callees, const CallOptions& options);

}  // namespace temper::passes
