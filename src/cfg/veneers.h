#pragma once

#include <optional>

#include "cfg/program.h"

namespace temper::cfg {

// Where the code at `address` leads, if it is a veneer: the stub that an AArch64 linker puts
// between a call and a callee that is out of its reach.
std::optional<uint64_t> veneer_target(const Program& program, uint64_t address);

}  // namespace temper::cfg
