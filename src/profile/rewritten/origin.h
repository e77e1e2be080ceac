#pragma once

#include <optional>

#include "cfg/program.h"
#include "profile/profile.h"
#include "profile/shapes.h"

namespace temper::profile {

// What the counts of `module`, which was recorded in `rewritten`, say of `original`, less its
// functions. Nothing if they do not fit the code.
std::optional<Origin> trace_origin(const Module& module, const elf::Binary& rewritten,
                                   const cfg::Program& original);

// The same with the functions, from the original that `rewritten` itself holds.
std::optional<Origin> recover_origin(const Module& module, const elf::Binary& rewritten,
                                     ShapeDetail detail);

}  // namespace temper::profile
