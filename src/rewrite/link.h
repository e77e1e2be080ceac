#pragma once

#include <functional>

#include "rewrite/copy.h"
#include "rewrite/elf_writer.h"

namespace temper::rewrite {

// What instrumentation adds beside the copies.
struct Runtime {
  struct Addresses {
    uint64_t data = 0;
    uint64_t code = 0;
    support::AddressRange copies;
    uint64_t constants = 0;
    std::vector<uint32_t> lockable;  // offsets in `copies`, in order
  };

  uint64_t data_size = 0;
  uint64_t code_size = 0;
  // Returns the runtime's code and its constants.
  std::function<std::pair<std::vector<uint8_t>, std::vector<uint8_t>>(const Addresses&)> build;
};

// Places the copies above the binary, hot parts first and each kind in the order given, and makes
// their tables, their unwind information and the patches that lead to them.
Additions link(const cfg::Program& program, std::vector<Copy> copies, const Runtime& runtime = {});

}  // namespace temper::rewrite
