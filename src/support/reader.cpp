#include "support/reader.h"

#include "support/error.h"

namespace temper::support {

uint64_t Reader::long_uleb() {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = u8();
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  fail_damaged("a number is too long");
}

int64_t Reader::sleb() {
  const size_t start = offset_;
  const uint64_t value = uleb();
  const size_t bits = (offset_ - start) * 7;
  if (bits >= 64) return static_cast<int64_t>(value);
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::string_view Reader::c_string() {
  const std::string_view rest = as_text(data_.subspan(offset_));
  const size_t length = rest.find('\0');
  if (length == std::string_view::npos) fail_short();
  offset_ += length + 1;
  return rest.substr(0, length);
}

void Reader::fail_damaged(std::string_view cause) const {
  fail("{}: the file is damaged: {}; copy or create it again", source_, cause);
}

void Reader::fail_short() const {
  fail("{}: the file is cut off or damaged: data ends too early; copy or create it again", source_);
}

}  // namespace temper::support
