#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cfg/graph.h"
#include "profile/stale/match_blocks.h"

namespace temper::profile {

// A function of the new build that stands for one of the old.
struct Counterpart {
  cfg::Graph graph;
  FunctionShape shape;  // by address
  BlockMatch blocks;

  // The address of the instruction that lies where `offset` does in the old block, if the two
  // blocks are the same.
  std::optional<uint64_t> same_place(const FunctionShape& old, uint32_t block,
                                     uint64_t offset) const;
};

struct OldFunction {
  const FunctionShape* shape;
  double weight = 0;  // its share of the profile
  std::optional<Counterpart> counterpart;
};

// The index of the function that starts at `offset`.
std::optional<size_t> old_function_at(std::span<const OldFunction> functions, uint64_t offset);

// Finds the counterparts of `functions`, which are in order; no two get the same. `calls` are the
// old build's branches.
void match_functions(const cfg::Program& program, const std::vector<BranchCount>& calls,
                     std::span<OldFunction> functions);

}  // namespace temper::profile
