#pragma once

#include <vector>

#include "cfg/program.h"

namespace temper::cfg {

// The functions of an x86-64 binary that no chain of references reaches from its entry points,
// exported symbols and data, in address order. Whatever could be a reference counts as one.
std::vector<FunctionId> find_unreachable_functions(const Program& program);

}  // namespace temper::cfg
