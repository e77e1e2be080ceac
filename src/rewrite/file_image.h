#pragma once

#include <absl/functional/function_ref.h>

#include <deque>
#include <vector>

#include "elf/binary.h"

namespace temper::rewrite {

template <class T>
support::Bytes bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)};
}

// A file to be written, as views of the bytes that go into it. Gaps are zeros.
class FileImage {
 public:
  // Most of the bytes are expected to be in `source`.
  explicit FileImage(const elf::Binary& source) : source_(source) {}

  uint64_t size() const { return size_; }
  void extend_to(uint64_t size) { size_ = std::max(size_, size); }
  // `offset` is not below size().
  void place(uint64_t offset, support::Bytes bytes);
  // Returns the offset.
  uint64_t append(support::Bytes bytes, uint64_t alignment = 1);
  // Goes over what is placed, before or after. Overlays do not overlap.
  void overlay(uint64_t offset, support::Bytes bytes) { overlays_.push_back({offset, bytes}); }
  // A copy that lasts as long as the image.
  support::Bytes keep(support::Bytes bytes) {
    return kept_.emplace_back(bytes.begin(), bytes.end());
  }

  // Hands over the file in order, through a small buffer, so that neither it nor the source is
  // ever resident as a whole.
  void emit(absl::FunctionRef<void(support::Bytes)> write);

 private:
  struct Piece {
    uint64_t offset;
    support::Bytes bytes;
  };

  void fill(std::vector<uint8_t>& buffer, uint64_t begin, std::span<const Piece>& pieces) const;

  const elf::Binary& source_;
  uint64_t size_ = 0;
  std::vector<Piece> pieces_;
  std::vector<Piece> overlays_;
  std::deque<std::vector<uint8_t>> kept_;
};

}  // namespace temper::rewrite
