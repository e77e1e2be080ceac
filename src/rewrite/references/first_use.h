#pragma once

#include "elf/binary.h"

namespace temper::rewrite {

enum class Use : uint8_t { Unknown, Dereferenced, Compared, Returned };

// What the next few instructions do with the register that the one at `address` sets.
Use first_use(const elf::Binary& binary, uint64_t address);

}  // namespace temper::rewrite
