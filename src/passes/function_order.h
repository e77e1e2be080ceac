#pragma once

#include <span>
#include <vector>

#include "passes/chains.h"
#include "passes/function.h"

namespace temper::passes {

// What placing a function needs to know of it, once it has been edited.
struct Footprint {
  uint64_t address = 0;  // the original's
  LayoutNode node;
  std::vector<profile::CallCount> calls;
};

Footprint footprint_of(const Function& function);

// Indices of `functions`, which are in address order, in the order to lay them out: hot code dense,
// and callers near their callees.
std::vector<uint32_t> order_functions(std::span<const Footprint> functions);

}  // namespace temper::passes
