#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>
#include <vector>

#include "cfg/program.h"

namespace temper::cfg {

// The names of other binaries' functions, by the address of the slot or PLT stub that leads there.
using ImportNames = absl::flat_hash_map<uint64_t, std::string_view>;

struct Imports {
  std::vector<Function> stubs;
  ImportNames names;
};

bool is_plt(const elf::Section& section);

Imports find_imports(const elf::Binary& binary, std::span<const elf::Symbol> dynamic_symbols);

}  // namespace temper::cfg
