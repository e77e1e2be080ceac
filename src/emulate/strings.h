#pragma once

#include "emulate/shadow_memory.h"

namespace temper::emulate {

struct StringOperation {
  isa::x86::OperationKind kind;
  isa::x86::Repeat repeat;
  uint8_t size;
};

// Runs movs, stos, lods, cmps or scas. Returns false if it meets memory that cannot be copied.
bool run_string(StringOperation operation, Machine& machine, ShadowMemory& memory);

}  // namespace temper::emulate
