#pragma once

#include "source/compiler.h"
#include "source/convert.h"

namespace temper::source::gcc {

// The file version that a release of GCC reads.
uint32_t version_for(Compiler compiler);

// The compiler to write for: the binary's own `maker` if it reads `version`, or else the oldest
// supported release that does.
Compiler reader_for(Compiler maker, uint32_t version);

// Arranges a profile for the way that `reader` uses one.
void shape(Conversion& conversion, Compiler reader);

// Keeps `reader` from taking functions that were not counted for ones that never run. The profile
// has been shaped.
void add_uncounted(Conversion& conversion, Compiler reader, std::vector<std::string_view> names);

}  // namespace temper::source::gcc
