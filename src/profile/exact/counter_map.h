#pragma once

// The file that explains an instrumented binary's counts files, so that they can be read without
// either binary. The instrumented binary carries it, and puts it in each counts folder.

#include <string>
#include <vector>

#include "elf/binary.h"
#include "support/bytes.h"

namespace temper::profile {

struct MappedFunction {
  uint64_t slot_count = 0;
  support::Bytes flow_map;  // as from write_flow_map()
};

struct CounterMap {
  // Of the original binary.
  std::string build_id;
  std::string path;
  std::vector<Elf64_Phdr> segments;
  uint64_t code_begin = 0;  // what runtime::Target::place counts from

  // Code that is not counted, or that can be run without being counted.
  std::vector<support::AddressRange> partial;
  // In the order of their slots.
  std::vector<MappedFunction> functions;
};

std::vector<uint8_t> write_counter_map(const CounterMap& map);
// The result refers to `bytes`.
CounterMap read_counter_map(support::Bytes bytes, std::string_view source);

}  // namespace temper::profile
