#pragma once

#include <compare>
#include <cstdint>
#include <string_view>

namespace temper::source {

enum class Family : uint8_t { Other, Gcc, Llvm };

struct Compiler {
  Family family = Family::Other;
  uint32_t release = 0;  // the major version

  auto operator<=>(const Compiler&) const = default;
};

// From a unit's DW_AT_producer, such as "GNU C17 12.2.0 -O2" or "Debian clang version 22.1.0".
Compiler identify_compiler(std::string_view producer);

// What a compiler packs into one DWARF discriminator.
struct Discriminator {
  uint32_t base = 0;  // tells apart the blocks of one source line
  // How many source iterations one pass through unrolled or vectorised code performs.
  uint32_t multiplicity = 1;
  uint32_t copy = 0;  // tells apart the clones of one statement
};

Discriminator unpack_discriminator(uint32_t packed, Compiler compiler, bool is_flow_sensitive);

}  // namespace temper::source
