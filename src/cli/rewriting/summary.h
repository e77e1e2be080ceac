#pragma once

#include <span>
#include <string>

#include "cli/console.h"
#include "rewrite/result.h"
#include "support/output_file.h"

namespace temper::cli {

// Lets the output at `path` replace `binary` itself or an earlier output, though they are read.
void allow_replacing_binary(const elf::Binary& binary, const std::string& path);

// "f, g, h, ...": the first few.
std::string list_names(const cfg::Program& program, std::span<const cfg::FunctionId> ids);

// Writes and commits the rewritten binary, then prints `headline` and what was left alone. Fails
// if every function was.
void deliver(const cfg::Program& program, const rewrite::Result& result, std::string_view headline,
             const std::string& path, support::OutputFile& output, Console& console);

}  // namespace temper::cli
