#include "rewrite/file_image.h"

#include <algorithm>
#include <array>

namespace temper::rewrite {

using support::Bytes;

constexpr size_t kCopyChunk = 1 << 20;

void FileImage::place(uint64_t offset, Bytes bytes) {
  if (!bytes.empty()) pieces_.push_back({offset, bytes});
  size_ = offset + bytes.size();
}

uint64_t FileImage::append(Bytes bytes, uint64_t alignment) {
  const uint64_t offset = support::align_up(size_, alignment);
  place(offset, bytes);
  return offset;
}

void FileImage::emit(absl::FunctionRef<void(Bytes)> write) {
  std::ranges::sort(overlays_, {}, &Piece::offset);
  std::vector<uint8_t> buffer;
  std::array<std::span<const Piece>, 2> layers{pieces_, overlays_};
  for (uint64_t begin = 0; begin < size_; begin += kCopyChunk) {
    buffer.assign(std::min(kCopyChunk, size_ - begin), 0);
    for (std::span<const Piece>& layer : layers) fill(buffer, begin, layer);
    write(buffer);
  }
}

// Copies what falls in the buffer, and drops the pieces that end there.
void FileImage::fill(std::vector<uint8_t>& buffer, uint64_t begin,
                     std::span<const Piece>& pieces) const {
  for (; !pieces.empty() && pieces.front().offset < begin + buffer.size();
       pieces = pieces.subspan(1)) {
    const Piece& piece = pieces.front();
    const uint64_t from = std::max(begin, piece.offset);
    const Bytes rest = piece.bytes.subspan(std::min(from - piece.offset, piece.bytes.size()));
    const Bytes part = rest.first(std::min(rest.size(), begin + buffer.size() - from));
    std::ranges::copy(part, &buffer[from - begin]);
    source_.file().release(part);
    if (part.size() < rest.size()) return;
  }
}

}  // namespace temper::rewrite
