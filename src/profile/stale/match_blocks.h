#pragma once

#include <vector>

#include "profile/profile.h"

namespace temper::profile {

constexpr uint32_t kNoBlock = UINT32_MAX;

// Pairs the blocks of two builds of a function, by their indices.
struct BlockMatch {
  std::vector<uint32_t> old_of;
  std::vector<uint32_t> new_of;
  // The share of both functions' bytes that lies in pairs of alike blocks.
  double similarity = 0;
};

BlockMatch match_blocks(const FunctionShape& before, const FunctionShape& after);

// They differ at most in the fields that depend on where they lie.
bool are_same(const BlockShape& a, const BlockShape& b);
// They do the same kind of work, in whatever registers.
bool are_alike(const BlockShape& a, const BlockShape& b);

// For two blocks that end in the same test, 0 if they jump when it holds alike, and 1 if not. So
// successor `n` of one corresponds to successor `n` XOR this of the other.
std::optional<uint32_t> inversion(const BlockShape& a, const BlockShape& b);

}  // namespace temper::profile
