#pragma once

#include "dwarf/update/code_moves.h"
#include "dwarf/update/debug_section.h"

namespace temper::rewrite {

constexpr std::string_view kProbeSection = ".note.stapsdt";

// The USDT probes of `section`, with another note for each copy of one.
dwarf::SectionContents extend_probes(const elf::Binary& file, const elf::Section& section,
                                     const dwarf::CodeMoves& moves);

}  // namespace temper::rewrite
