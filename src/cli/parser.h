#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.h"

namespace temper::cli {

// Adds the option that every command takes. 0 stands for all the machine's threads.
void declare_threads(Arguments& arguments, uint64_t& threads);

// Parses the words after the command's name into `command`, and runs it or prints its help.
int parse_and_run(const CommandEntry& entry, std::vector<std::string> words, Console& console);

}  // namespace temper::cli
