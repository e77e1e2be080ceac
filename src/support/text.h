#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace temper::support {

// Escapes control characters, so that a name from a file cannot steer a terminal or break a line.
std::string printable(std::string_view text);

// The C++ or Rust name behind a symbol; the symbol itself if it is not mangled.
std::string demangle(std::string_view symbol);

// Text profiles have no end mark, so a count that lost digits looks like any other.
void warn_if_cut(std::string_view text, std::string_view source,
                 std::vector<std::string>& warnings);

std::string to_hex(Bytes bytes);

// "1 sample", "12,345 samples".
std::string counted(uint64_t count, std::string_view noun);
std::string with_commas(uint64_t number);
// "812 B", "3.4 MiB".
std::string human_size(uint64_t bytes);

// part / whole, or 0 if there is no whole.
inline double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

}  // namespace temper::support
