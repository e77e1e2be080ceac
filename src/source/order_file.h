#pragma once

#include <span>
#include <string>
#include <vector>

#include "cfg/program.h"

namespace temper::source {

enum class Linker : uint8_t {
  Lld,   // --symbol-ordering-file
  Gold,  // --section-ordering-file
  Bfd,   // GNU ld's -T, which every release has
};

// Tells `linker` to place `functions` first, in that order. Fails if none can be named.
std::string write_order_file(const cfg::Program& program,
                             std::span<const cfg::FunctionId> functions, Linker linker,
                             std::vector<std::string>& warnings);

// The linker that made the binary, by the marks that lld and gold leave.
Linker identify_linker(const elf::Binary& binary);

}  // namespace temper::source
