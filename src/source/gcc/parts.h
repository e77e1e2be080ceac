#pragma once

#include "source/model.h"

namespace temper::source::gcc {

// GCC splits a function into a head, which it inlines, and a tail, `name.part.0`, which the head
// calls. It reads its profile before it splits anything, so this gives each head its share of the
// tail's counts.
void rejoin_parts(Profile& profile);

}  // namespace temper::source::gcc
