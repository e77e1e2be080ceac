#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace temper::support {

// Builds little-endian binary data in memory.
class Writer {
 public:
  size_t size() const { return data_.size(); }
  Bytes view() const { return data_; }
  std::vector<uint8_t> release() { return std::move(data_); }
  void reserve(size_t size) { data_.reserve(size); }
  void clear() { data_.clear(); }

  void bytes(Bytes bytes) { data_.insert(data_.end(), bytes.begin(), bytes.end()); }
  template <class T>
  void write(const T& value) {
    bytes({reinterpret_cast<const uint8_t*>(&value), sizeof value});
  }
  void u8(uint8_t value) { data_.push_back(value); }
  void u16(uint16_t value) { write(value); }
  void u32(uint32_t value) { write(value); }
  void u64(uint64_t value) { write(value); }

  void uleb(uint64_t value) {
    for (; value >= 0x80; value >>= 7) u8(value | 0x80);
    u8(value);
  }
  void sleb(int64_t value) {
    for (; value < -64 || value > 63; value >>= 7) u8(value | 0x80);
    u8(value & 0x7f);
  }
  void c_string(std::string_view text) {
    bytes(as_bytes(text));
    u8(0);
  }
  void align(size_t alignment, uint8_t fill = 0) {
    data_.resize(align_up(size(), alignment), fill);
  }

  // Fills in a field written earlier, such as a length.
  template <class T>
  void patch(size_t offset, const T& value) {
    store(&data_[offset], value);
  }

 private:
  std::vector<uint8_t> data_;
};

}  // namespace temper::support
