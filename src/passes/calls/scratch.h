#pragma once

// Finds registers that new code around a call may overwrite. The ABI cannot say which: GCC keeps
// values in any register across calls that it can see into, and other conventions pass arguments
// in all of them. So a register is spare only if the code that follows provably replaces it.

#include <optional>

#include "elf/binary.h"
#include "isa/x86/effects.h"

namespace temper::passes {

struct Scratch {
  isa::x86::Gpr gpr = isa::x86::Gpr::None;
  // If not, its value has to be saved and put back before the callee runs.
  bool is_spare = false;
};

struct InliningScratch {
  Scratch before;                             // carries the return address to the stack
  isa::x86::Gpr after = isa::x86::Gpr::None;  // takes it off again, if any is spare
};

// Nothing if there is neither a spare register nor a place to save one.
std::optional<InliningScratch> find_inlining_scratch(const elf::Binary& binary,
                                                     const isa::Instruction& call, uint64_t callee);

// To hold `callee`, the usual target of an indirect call. Other targets may need its value.
std::optional<Scratch> find_promotion_scratch(const elf::Binary& binary,
                                              const isa::Instruction& call, uint64_t callee);

}  // namespace temper::passes
