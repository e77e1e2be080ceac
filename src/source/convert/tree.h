#pragma once

#include "source/convert/subject.h"

namespace temper::source {

// The counts of one function of the binary, with its inlined calls nested as in the source.
Instance build_tree(const Subject& subject);

}  // namespace temper::source
