#include "profile/bolt/text.h"

#include <absl/strings/ascii.h>

#include <charconv>

#include "support/error.h"

namespace temper::profile {

Lines::Lines(std::string_view text, std::string_view source) : rest_(text), source_(source) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
}

bool Lines::next() {
  fields_.clear();
  while (fields_.empty() && !rest_.empty()) {
    ++line_;
    size_t start = 0;
    size_t at = 0;
    const auto end_field = [&] {
      if (at > start) fields_.push_back(rest_.substr(start, at - start));
      start = at + 1;
    };
    for (; at < rest_.size() && rest_[at] != '\n' && rest_[at] != '\r'; ++at) {
      if (absl::ascii_isblank(rest_[at])) end_field();
      if (rest_[at] == '\\' && at + 1 < rest_.size()) ++at;
    }
    end_field();
    rest_.remove_prefix(
        std::min(rest_.size(), at + (rest_.substr(at).starts_with("\r\n") ? 2 : 1)));
    if (!fields_.empty() && fields_[0].starts_with('#')) fields_.clear();
  }
  return !fields_.empty();
}

void Lines::expect_fields(size_t count, std::string_view form) const {
  if (fields_.size() != count) fail(fmt::format("expected '{}'", form));
}

uint64_t Lines::number(std::string_view field, int base) const {
  const bool has_prefix = base == 16 && (field.starts_with("0x") || field.starts_with("0X"));
  const char* end = field.data() + field.size();
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(field.data() + (has_prefix ? 2 : 0), end, value, base);
  if (error != std::errc() || stop != end) {
    fail(fmt::format("'{:.40}' is not a {} number of 64 bits", field,
                     base == 16 ? "hexadecimal" : "whole decimal"));
  }
  return value;
}

void Lines::fail(std::string_view cause) const {
  support::fail("{}:{}: {}; correct the line or write the profile again", source_, line_, cause);
}

}  // namespace temper::profile
