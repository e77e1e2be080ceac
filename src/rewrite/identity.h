#pragma once

// Profilers and debuggers cache by build id, so different code must not keep the old one.

#include <vector>

#include "elf/binary.h"
#include "rewrite/additions.h"
#include "support/writer.h"

namespace temper::rewrite {

// As long as the original's.
std::vector<uint8_t> derive_build_id(const elf::Binary& original, const Additions& additions);

// Where `file` holds its build id.
std::vector<uint64_t> build_id_addresses(const elf::Binary& file);

// A note with the build id of `original`.
std::vector<uint8_t> origin_note(const elf::Binary& original);

void write_note(support::Writer& out, const elf::Note& note);

}  // namespace temper::rewrite
