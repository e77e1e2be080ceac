#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cfg/program.h"
#include "profile/profile.h"

namespace temper::profile {

// The functions of a new build that may be one of the old, going by content alone.
struct Lookalikes {
  // Those whose blocks all have the same hashes, at the strictest level at which any do; in address
  // order. Null if there are none. Old functions that are alike share the list.
  std::shared_ptr<const std::vector<cfg::FunctionId>> twins;
  // The few that share the most distinctive blocks with it.
  std::vector<cfg::FunctionId> relatives;
};

// For each of `wanted` that is not null. This reads every function that is not taken.
std::vector<Lookalikes> find_lookalikes(const cfg::Program& program,
                                        std::span<const FunctionShape* const> wanted,
                                        const support::IdVector<cfg::FunctionId, bool>& is_taken);

}  // namespace temper::profile
