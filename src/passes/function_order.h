#pragma once

#include <span>
#include <vector>

#include "profile/counted_function.h"

namespace temper::passes {

// Indices of `functions`, which are in address order, in the order to lay them out: hot code dense,
// and callers near their callees.
std::vector<uint32_t> order_functions(std::span<const profile::CountedFunction> functions);

}  // namespace temper::passes
