#pragma once

#include <string>
#include <vector>

namespace temper::support {

// Gives an open file the owner, group, permissions and extended attributes of the one at `path`.
// Writing to it afterwards would clear its privileges. Returns what could not be copied.
std::vector<std::string> copy_attributes(const std::string& path, int descriptor);

}  // namespace temper::support
