#pragma once

#include "source/convert.h"

namespace temper::source::llvm {

// Arranges a profile for the way that Clang uses one.
void shape(Conversion& conversion);

// Takes the sorted `names` off the list of symbols. Clang takes a listed function that has no
// counts for one that never runs.
void unlist(Profile& profile, std::span<const std::string_view> names);

}  // namespace temper::source::llvm
