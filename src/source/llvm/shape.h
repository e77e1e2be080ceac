#pragma once

#include "source/convert.h"

namespace temper::source::llvm {

// Arranges a profile for the way that Clang uses one.
void shape(Conversion& conversion);

}  // namespace temper::source::llvm
