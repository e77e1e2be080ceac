#pragma once

#include <string_view>

#include "rewrite/copy.h"

namespace temper::rewrite {

constexpr std::string_view kFailedCheck = "came out wrong, which is a fault in temper";

// Reads the copy back, and confirms that its instructions, jumps, tables, unwind rules and call
// sites are those of the edited function. It shares none of the emitter's planning.
bool matches(const passes::Function& function, std::span<const Unwinding> originals,
             const Copy& copy);

}  // namespace temper::rewrite
