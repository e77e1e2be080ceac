#pragma once

#include <string>

#include "cli/console.h"
#include "rewrite/result.h"
#include "support/output_file.h"

namespace temper::cli {

// Writes and commits the rewritten binary, then prints `headline` and what was left alone. Fails
// if every function was.
void deliver(const cfg::Program& program, const rewrite::Result& result, std::string_view headline,
             const std::string& path, support::OutputFile& output, Console& console);

}  // namespace temper::cli
