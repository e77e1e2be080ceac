#pragma once

#include <span>

#include "source/groups/unity/outline.h"
#include "source/groups/unity/tokens.h"

namespace temper::source::groups {

// Adds the file-scope names and the using-directives of `code`, which has no directives and whose
// brackets balance as far as the source's do.
void read_declarations(std::span<const Token> code, Outline& outline);

}  // namespace temper::source::groups
