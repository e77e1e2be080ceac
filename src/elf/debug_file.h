#pragma once

#include <optional>
#include <string>

#include "elf/binary.h"

namespace temper::elf {

struct DebugSearch {
  std::string file;  // named by the user; it must belong to the binary
  std::string root = "/usr/lib/debug";
};

bool has_dwarf(const Binary& binary);

// The separate file with the symbols and DWARF of `binary`: the one named, else, unless the binary
// has DWARF of its own, one found by build id or debuglink. Files of other builds are passed over.
std::optional<Binary> find_debug_file(const Binary& binary, const DebugSearch& search = {});

// The path of the file into which dwz moved what `holder` shares with other debug files, if it
// refers to one. Fails if that file is missing.
std::optional<std::string> find_shared_debug_file(const Binary& holder, const DebugSearch& search);

}  // namespace temper::elf
