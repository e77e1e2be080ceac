#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace temper::report {

// A cache line, three page sizes and a huge page: working sets at these sizes compare directly
// with the capacities of caches and TLBs.
constexpr std::string_view kDefaultBucketSizes = "64,4K,16K,64K,2M";

// Reads a list such as "64,4K,2MiB", in which each size is a larger multiple of the one before.
std::vector<uint64_t> parse_bucket_sizes(std::string_view list);

}  // namespace temper::report
