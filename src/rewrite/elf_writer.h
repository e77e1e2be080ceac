#pragma once

#include "elf/binary.h"
#include "rewrite/additions.h"
#include "support/output_file.h"

namespace temper::rewrite {

// Marks a rewritten file, and holds the build id of its original.
constexpr std::string_view kOriginNoteSection = ".note.temper";

// The first page above everything that the binary loads.
uint64_t first_free_address(const elf::Binary& binary);

// The debug file of the original, and where to write that of the output.
struct SeparateDebugInfo {
  const elf::Binary& original;
  support::OutputFile& output;
  std::string name;  // of `output`, without its folder
};

// Writes `binary` with the additions, and returns the size. The caller commits.
uint64_t write_elf(const elf::Binary& binary, const Additions& additions, support::OutputFile& file,
                   const SeparateDebugInfo* separate);

}  // namespace temper::rewrite
