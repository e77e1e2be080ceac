#pragma once

#include "elf/binary.h"

namespace temper::elf {

// Whether the binary is marked as able to run with x86's shadow stack.
bool wants_shadow_stack(const Binary& binary);

}  // namespace temper::elf
