#include "report/heat/bucket_sizes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "support/error.h"

namespace temper::report {
namespace {

constexpr uint64_t kLargestSize = uint64_t{1} << 40;

uint64_t parse_size(const std::string& word) {
  const std::string lower = absl::AsciiStrToLower(word);
  absl::string_view rest = absl::StripAsciiWhitespace(lower);
  absl::ConsumeSuffix(&rest, "b");
  unsigned shift = 0;
  for (unsigned power = 10; const std::string unit : {"k", "m", "g"}) {
    if (shift == 0 &&
        (absl::ConsumeSuffix(&rest, unit + "i") || absl::ConsumeSuffix(&rest, unit))) {
      shift = power;
    }
    power += 10;
  }
  uint64_t number = 0;
  if (!absl::SimpleAtoi(rest, &number) || number == 0 || number > kLargestSize >> shift) {
    throw support::UsageError(
        fmt::format("'{}' is not a bucket size; give one from 1 to 1024G, such as 64 or 4K", word));
  }
  return number << shift;
}

}  // namespace

std::vector<uint64_t> parse_bucket_sizes(std::string_view list) {
  std::vector<uint64_t> sizes;
  for (const absl::string_view word : absl::StrSplit(std::string(list), ',')) {
    const uint64_t size = parse_size(std::string(word));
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
