#pragma once

#include <vector>

#include "cfg/program.h"

namespace temper::cfg {

// Guesses the functions in code that `known`, sorted by address, does not cover.
std::vector<Function> guess_functions_in_gaps(const elf::Binary& binary,
                                              const std::vector<Function>& known);

}  // namespace temper::cfg
