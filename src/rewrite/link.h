#pragma once

#include <span>

#include "rewrite/copy.h"
#include "rewrite/elf_writer.h"

namespace temper::rewrite {

// Places the copies above the binary, hot parts first and each kind in the order given, and makes
// their tables, their unwind information and the patches that lead to them.
Additions link(const cfg::Program& program, std::vector<Copy> copies);

}  // namespace temper::rewrite
