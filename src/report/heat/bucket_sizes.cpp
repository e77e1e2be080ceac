#include "report/heat/bucket_sizes.h"

#include <absl/strings/str_split.h>

#include "support/error.h"
#include "support/size.h"

namespace temper::report {
namespace {

constexpr uint64_t kLargestSize = uint64_t{1} << 40;

uint64_t parse_bucket_size(const std::string& word) {
  const uint64_t size = support::parse_size(word).value_or(0);
  if (size == 0 || size > kLargestSize) {
    throw support::UsageError(
        fmt::format("'{}' is not a bucket size; give one from 1 to 1024G, such as 64 or 4K", word));
  }
  return size;
}

}  // namespace

std::vector<uint64_t> parse_bucket_sizes(std::string_view list) {
  std::vector<uint64_t> sizes;
  for (const absl::string_view word : absl::StrSplit(std::string(list), ',')) {
    const uint64_t size = parse_bucket_size(std::string(word));
    if (!sizes.empty() && (size <= sizes.back() || size % sizes.back() != 0)) {
      throw support::UsageError(
          fmt::format("bucket size {} follows {}; make each a larger multiple of the one before",
                      size, sizes.back()));
    }
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace temper::report
