#pragma once

#include "rewrite/copy.h"

namespace temper::rewrite {

// Cuts the copy's parts, which lie at `addresses`, wherever the code becomes another function's,
// and adds them to `pieces`. It takes the copy's origins. Its guests are numbered on from
// `earlier_guests`.
void list_pieces(const cfg::Program& program, Copy& copy, std::span<const uint64_t> addresses,
                 uint32_t earlier_guests, std::vector<CopiedCode>& pieces);

}  // namespace temper::rewrite
