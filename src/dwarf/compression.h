#pragma once

#include <memory>
#include <span>
#include <vector>

#include "support/reader.h"

namespace temper::dwarf {

// A debug section as its file holds it.
struct StoredSection {
  // `in` reads the whole section; the name and flags tell whether it is compressed.
  static StoredSection read(support::Reader in, std::string_view name, uint64_t flags);

  bool is_compressed() const { return codec != 0; }
  // `full_size` bytes. `file` is for errors.
  std::unique_ptr<uint8_t[]> expand(const support::Reader& file) const;
  // Other contents, compressed in the same way and with their header.
  std::vector<uint8_t> compress(std::span<const support::Bytes> chunks) const;

  support::Bytes data;  // after any header
  uint32_t codec = 0;   // ELFCOMPRESS_*
  uint64_t full_size = 0;
  bool has_gnu_header = false;  // as .zdebug sections do
};

}  // namespace temper::dwarf
