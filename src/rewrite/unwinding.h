#pragma once

#include "passes/function.h"
#include "unwind/exception_table.h"
#include "unwind/frame_rules.h"

namespace temper::rewrite {

// What the original says of how to unwind one region of a function, and the guests in it.
struct Unwinding {
  std::optional<unwind::FrameRules> rules;
  std::optional<unwind::ExceptionTable> exceptions;

  // For code that stands for `origin`, with the stack pointer moved down by `stack_shift`.
  unwind::FrameState state_at(uint64_t origin, uint16_t stack_shift) const;
};

// By region. Nothing if some rules cannot be moved.
std::optional<std::vector<Unwinding>> read_unwinding(const passes::Function& function);

}  // namespace temper::rewrite
