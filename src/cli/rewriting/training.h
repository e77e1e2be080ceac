#pragma once

#include <string>
#include <vector>

#include "cli/console.h"
#include "profile/load.h"

namespace temper::cli {

// Runs `command` under the recorder, and returns what it did in `program`. Fails if the command
// does, or never runs the program.
profile::LoadedProfile train(const cfg::Program& program, const std::vector<std::string>& command,
                             Console& console);

}  // namespace temper::cli
