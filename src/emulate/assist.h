#pragma once

// The instructions that use memory beyond a single operand, and so cannot run as they are. Each
// function returns false if it meets memory that cannot be copied.

#include "emulate/shadow_memory.h"

namespace temper::emulate {

using isa::x86::Operation;

bool assist(const Operation& operation, Machine& machine, ShadowMemory& memory);

// movs, stos, lods, cmps and scas.
bool run_string(const Operation& operation, Machine& machine, ShadowMemory& memory);

}  // namespace temper::emulate
