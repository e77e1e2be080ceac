#pragma once

#include <vector>

#include "cfg/graph.h"
#include "isa/x86/effects.h"

namespace temper::passes {

// Answers whether a register's value may still be read, in the original function. It searches
// forward from the point in question, so only the code on the way is decoded in full.
class Liveness {
 public:
  using Mask = isa::x86::RegisterMask;

  // `read_outside` is what callees, callers and unknown jump targets are taken to read, and
  // `returned` is what callers may read as well.
  Liveness(const cfg::Program& program, const cfg::Graph& graph, Mask read_outside,
           Mask returned = 0);

  // Whether any of `registers` is live just before the graph's instruction `index`, in `block`.
  bool is_live(cfg::BlockId block, uint32_t index, Mask registers);
  bool is_live_on_entry(cfg::BlockId block, Mask registers) {
    return is_live(block, graph_.blocks[block].first_instruction, registers);
  }

 private:
  struct Use {
    Mask reads = 0;
    Mask kills = 0;
    bool is_known = false;
  };
  const Use& use_of(uint32_t index);

  const cfg::Program& program_;
  const cfg::Graph& graph_;
  Mask read_outside_;
  Mask returned_;
  std::vector<Use> uses_;
  support::IdVector<cfg::BlockId, Mask> dead_on_entry_;
};

}  // namespace temper::passes
