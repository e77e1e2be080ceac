#pragma once

#include "dwarf/update/debug_section.h"
#include "elf/origin_map.h"

namespace temper::rewrite {

// `section`, which is .debug_frame, with entries for the copies of the code that it describes. Code
// built without unwind tables has its rules only there.
dwarf::SectionContents extend_debug_frame(const elf::Binary& file, dwarf::DebugSection& section,
                                          std::span<const elf::CopiedRun> runs);

}  // namespace temper::rewrite
