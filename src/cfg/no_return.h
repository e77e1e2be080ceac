#pragma once

#include <string_view>

#include "cfg/program.h"

namespace temper::cfg {

// Whether a standard library's function of this name never returns.
bool is_known_not_to_return(std::string_view name);

// Whether the body has any way back to its caller.
bool has_way_out(const Program& program, const Function& function);

}  // namespace temper::cfg
