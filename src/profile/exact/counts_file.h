#pragma once

#include <string>

#include "profile/profile.h"

namespace temper::profile {

// The exact counts that one process of an instrumented binary left, or is still making, as counts
// of the original binary. Its counter map must be in the same folder.
Profile read_counts_file(const std::string& path);

}  // namespace temper::profile
