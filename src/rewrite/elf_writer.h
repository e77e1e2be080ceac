#pragma once

#include "elf/binary.h"
#include "rewrite/additions.h"
#include "support/output_file.h"

namespace temper::rewrite {

// Marks a rewritten file, and holds the build id of its original.
constexpr std::string_view kOriginNoteSection = ".note.temper";

// The first page above everything that the binary loads.
uint64_t first_free_address(const elf::Binary& binary);

// Writes `binary` with the additions, and returns the size. The caller commits.
uint64_t write_elf(const elf::Binary& binary, const Additions& additions,
                   support::OutputFile& file);

}  // namespace temper::rewrite
