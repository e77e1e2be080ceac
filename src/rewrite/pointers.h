#pragma once

#include <span>

#include "rewrite/copy.h"

namespace temper::rewrite {

// Gives a copy its function's address, by filling in Copy::pointers, wherever all that holds the
// address is known. Calls through virtual tables then skip the jump at the old entry.
void move_addresses_to_copies(const cfg::Program& program, std::span<Copy> copies);

}  // namespace temper::rewrite
