#pragma once

// The old build's code may be gone, so its counts are laid over the shapes of its functions.

#include <span>
#include <vector>

#include "profile/profile.h"

namespace temper::profile {

struct OldBlock {
  uint64_t count = 0;
  // How much of that came by none of the function's edges.
  uint64_t entering = 0;
  // For each of BlockShape::successors.
  std::vector<uint64_t> edges;
  // Those that start in the block.
  std::span<const BranchCount> branches;
  std::span<const SampleCount> samples;
};

// `counts` must outlive the result.
std::vector<OldBlock> count_old_blocks(const FunctionShape& function, const BinaryCounts& counts);

// 0 if unknown.
uint64_t first_run_of(const FunctionShape& function, const BinaryCounts& counts);

}  // namespace temper::profile
