#pragma once

#include <string>

#include "cfg/program.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// BOLT's fdata for the counts as they were seen: with branches, or else as plain samples of
// `event`. Empty if none lie in a function.
std::string write_fdata(const cfg::Program& program, const BinaryCounts& counts,
                        std::string_view event);

// The same for the consistent counts that count_functions() infers, always with branches.
std::string write_inferred_fdata(const cfg::Program& program, const BinaryCounts& counts);

}  // namespace temper::profile
