#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <vector>

#include "elf/binary.h"

namespace temper::elf {

// The entries of the dynamic segment, up to DT_NULL; none for a static program.
std::vector<Elf64_Dyn> read_dynamic(const Binary& binary);
std::optional<uint64_t> find_dynamic(const std::vector<Elf64_Dyn>& entries, int64_t tag);

// A word that the loader fills in.
struct Relocation {
  uint64_t place = 0;
  int64_t addend = 0;
  uint64_t addend_place = 0;  // where the addend is stored
  uint32_t symbol = 0;        // in .dynsym
  bool is_relative = false;   // the word becomes the address `addend`, moved with the binary
};

// Visits the relocations that are applied at run time, packed (RELR) ones included.
void for_each_relocation(const Binary& binary, absl::FunctionRef<void(const Relocation&)> visit);

// Whether the running program cannot change `range`, once it is relocated.
bool is_constant(const Binary& binary, support::AddressRange range);

}  // namespace temper::elf
