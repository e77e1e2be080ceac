#include "support/size.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include <string>

namespace temper::support {

std::optional<uint64_t> parse_size(std::string_view text) {
  const std::string lower = absl::AsciiStrToLower(std::string(text));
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
  if (!absl::SimpleAtoi(rest, &number) || number > UINT64_MAX >> shift) return std::nullopt;
  return number << shift;
}

}  // namespace temper::support
