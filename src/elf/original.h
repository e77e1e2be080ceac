#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "elf/debug_file.h"

namespace temper::elf {

// Both live in memory, under the paths of the files that they were recovered from.
struct Original {
  Binary binary;
  std::optional<Binary> debug_file;
};

// Gives the old contents of each DWARF section of `file` that describes the code in `added`. They
// are empty if there was no such section, and need last only until the next call.
using SectionViews = std::map<std::string, std::vector<support::Bytes>, std::less<>>;
using DwarfRestorer = std::function<SectionViews(const Binary& file, support::AddressRange added)>;

// What temper made `rewritten` from, less whatever was stripped since, and with no DWARF unless
// there is a restorer. Fails if anything that the program loads was edited since.
Original recover_original(const Binary& rewritten, const DebugSearch& search = {},
                          const DwarfRestorer& restore_dwarf = {});

}  // namespace temper::elf
