#pragma once

#include <vector>

#include "rewrite/references.h"
#include "rewrite/references/watch.h"

namespace temper::rewrite {

struct CodeFindings {
  std::vector<Reference> references;
  // Whatever the code may take the address of, which is where a table of offsets could start.
  std::vector<uint64_t> data_addresses;
};

CodeFindings scan_code(const Watch& watch);

// Looks at tables, pointers, relocations, symbols and probes.
std::vector<Reference> scan_data(const Watch& watch, std::vector<uint64_t> data_addresses);

}  // namespace temper::rewrite
