#pragma once

#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"
#include "support/descriptor.h"

namespace temper::perf {

// A file or a pipe, read from front to back. "-" is standard input.
class ByteStream {
 public:
  explicit ByteStream(const std::string& path);

  // For messages.
  const std::string& name() const { return name_; }
  // Unknown for a pipe.
  std::optional<uint64_t> size() const { return size_; }
  uint64_t position() const { return position_; }

  // These give less than was asked for only at the end of the data.
  size_t read(std::span<uint8_t> into);
  uint64_t skip(uint64_t size);
  // Leaves the position alone. A pipe can look only ahead of it, and not far.
  std::vector<uint8_t> peek(uint64_t offset, uint64_t size);
  std::vector<uint8_t> read_rest();

 private:
  size_t fetch(std::span<uint8_t> into, uint64_t offset);

  std::string name_;
  support::Descriptor file_;
  std::optional<uint64_t> size_;
  uint64_t position_ = 0;
  // What peek() took from a pipe, of which read() has passed on the first `ahead_used_` bytes.
  std::vector<uint8_t> ahead_;
  size_t ahead_used_ = 0;
};

}  // namespace temper::perf
