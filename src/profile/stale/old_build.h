#pragma once

#include <optional>

#include "profile/binaries.h"

namespace temper::profile {

// The module's counts with the blocks that they lie in, from the recorded binary if that is at hand
// and else as they were stored; for a rewritten binary, its original's. Nothing if there are
// neither.
std::optional<Origin> describe_old_build(const ModuleKey& key, const Module& module,
                                         Binaries& binaries);

}  // namespace temper::profile
