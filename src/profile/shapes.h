#pragma once

#include <span>
#include <string>

#include "profile/binaries.h"

namespace temper::profile {

enum class ShapeDetail : uint8_t { Names, Blocks };

// Fills in Module::functions for each binary that is at hand and fits its counts.
void add_binary_functions(Profile& profile, Binaries& binaries, ShapeDetail detail,
                          std::vector<std::string>& warnings);

// The same for JIT code, from each process's perf-PID.map: beside `input`, or else in /tmp.
void add_jit_functions(Profile& profile, const std::string& input);

// Null if the module knows of no function there.
const FunctionShape* function_at(const Module& module, uint64_t offset);

}  // namespace temper::profile
