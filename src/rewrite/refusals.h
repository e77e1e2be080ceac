#pragma once

#include "elf/binary.h"

namespace temper::rewrite {

// Fails, with the reason, unless the binary as a whole can be rewritten safely.
void refuse_unsupported(const elf::Binary& binary);

// Such a binary can be rewritten, but for V8's builtins.
bool embeds_v8(const elf::Binary& binary);

}  // namespace temper::rewrite
