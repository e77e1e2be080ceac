// Jobs that scripts expect of other tools, and that none of temper's own commands does in that
// form.
#pragma once

#include "cli/command.h"

namespace temper::cli {

// Sums fdata into fdata, with no binary.
CommandEntry fdata_merge_command();
// Sums compilers' profiles, into another LLVM format if asked.
CommandEntry source_merge_command();
// Prints a compiler's profile as a tree.
CommandEntry source_dump_command();

}  // namespace temper::cli
