#pragma once

#include "cfg/program.h"
#include "elf/debug_file.h"

namespace temper::rewrite {

// The program to rewrite: `binary` itself or, if temper wrote that, the one that it was made from.
// So copies of copies never pile up.
cfg::Program open_original(const elf::Binary& binary, const elf::DebugSearch& search);

}  // namespace temper::rewrite
