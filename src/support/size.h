#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace temper::support {

// The bytes in "64", "4K" or "2 MiB". Units go up to G, and are always powers of 1024.
std::optional<uint64_t> parse_size(std::string_view text);

}  // namespace temper::support
