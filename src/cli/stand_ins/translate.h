#pragma once

#include <span>
#include <string>

#include "cli/stand_ins/table.h"

namespace temper::cli {

// The tool that `program`, a path, is named after; null for any other name.
const StandIn* find_stand_in(std::string_view program);

// Runs temper's command for the tool's arguments.
int run_stand_in(const StandIn& tool, std::span<const std::string> words, Console& console);

}  // namespace temper::cli
