#pragma once

#include "profile/rewritten/passages.h"

namespace temper::profile {

// For the instructions of inlined callees, where the original would return to.
using ReturnAddresses = absl::flat_hash_map<const Executed*, uint64_t>;

// Also gives the made-up instructions that come after such a callee the origins that say so.
ReturnAddresses find_inlined_calls(Moves& moves, Passages& passages, const cfg::Program& original);

}  // namespace temper::profile
