#pragma once

#include <cstdint>
#include <string_view>

#include "support/bytes.h"

namespace temper::support {

// A little-endian cursor that checks every read. `source` names the data in errors, usually by its
// path, and must outlive the reader.
class Reader {
 public:
  Reader(Bytes data, std::string_view source) : data_(data), source_(source) {}

  size_t offset() const { return offset_; }
  size_t remaining() const { return data_.size() - offset_; }
  bool at_end() const { return remaining() == 0; }

  Reader& seek(uint64_t offset) {
    if (offset > data_.size()) fail_short();
    offset_ = offset;
    return *this;
  }
  void skip(uint64_t size) { bytes(size); }

  Bytes bytes(uint64_t size) {
    if (size > remaining()) fail_short();
    offset_ += size;
    return data_.subspan(offset_ - size, size);
  }
  // A reader of the next `size` bytes alone.
  Reader take(uint64_t size) { return {bytes(size), source_}; }

  template <class T>
  T read() {
    return load<T>(bytes(sizeof(T)).data());
  }
  uint8_t u8() { return read<uint8_t>(); }
  uint16_t u16() { return read<uint16_t>(); }
  uint32_t u32() { return read<uint32_t>(); }
  uint64_t u64() { return read<uint64_t>(); }
  uint64_t uleb() { return !at_end() && data_[offset_] < 0x80 ? data_[offset_++] : long_uleb(); }
  int64_t sleb();
  std::string_view c_string();

  // Vets an element count from the data before it sizes anything.
  size_t checked_count(uint64_t count, size_t least_bytes_each) const {
    if (count > remaining() / least_bytes_each) fail_short();
    return count;
  }

  [[noreturn]] void fail_damaged(std::string_view cause) const;

 private:
  uint64_t long_uleb();
  [[noreturn]] void fail_short() const;

  Bytes data_;
  std::string_view source_;
  size_t offset_ = 0;
};

}  // namespace temper::support
