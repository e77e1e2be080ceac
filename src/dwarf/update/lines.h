#pragma once

#include "dwarf/update/appendix.h"

namespace temper::dwarf {

struct NewLineTables {
  uint64_t of_copies = 0;
  // The unit's own table without its rows inside entry patches, if it had any.
  std::optional<uint64_t> corrected;
};

// Appends the line tables for a unit whose code `runs` copy, and returns their offsets. They keep
// the old header, so that file numbers keep their meaning.
NewLineTables append_line_tables(const Unit& unit, std::span<const elf::CopiedRun* const> runs,
                                 const UpdateInput& input, Appendix& appendix);

}  // namespace temper::dwarf
