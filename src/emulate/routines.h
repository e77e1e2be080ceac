#pragma once

#include <array>
#include <bit>

#include "emulate/emitter.h"
#include "emulate/machine.h"

namespace temper::emulate {

// An instruction with a memory operand always leaves one of these free to hold the address.
inline constexpr std::array kAddressRegisters = {Gpr::Rsi, Gpr::Rdi, Gpr::Rbx, Gpr::Rdx};

// Machine code that all translations share. Each routine keeps every register and flag of the
// emulated thread. Arguments are pushed on the machine's stack, and the routine pops them.
struct Routines {
  // Called from C++: runs translated code until it makes a Request.
  void (*enter)() = nullptr;

  // Turns the address in a register into that of our copy; by register and by log2 of the size.
  std::array<std::array<const uint8_t*, 7>, 8> locate{};
  const uint8_t* push = nullptr;          // (value)
  const uint8_t* pop = nullptr;           // fills the word that its caller pushed, and leaves it
  const uint8_t* log_direct = nullptr;    // (site)
  const uint8_t* log_indirect = nullptr;  // (target, site); sets Machine::destination
  const uint8_t* link = nullptr;
  const uint8_t* assist = nullptr;
  std::array<const uint8_t*, 4> end{};  // by Ending

  const uint8_t* locator(Gpr gpr, unsigned size) const {
    return locate[static_cast<size_t>(gpr)][std::bit_width(size - 1)];
  }
  const uint8_t* ending(Ending why) const { return end[static_cast<size_t>(why)]; }
};

Routines emit_routines(Machine& machine);

}  // namespace temper::emulate
