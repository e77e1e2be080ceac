#pragma once

#include <memory>
#include <vector>

#include "perf/byte_stream.h"

struct ZSTD_DCtx_s;

namespace temper::perf {

// Small enough to stay in a core's own cache between being read and being counted.
constexpr size_t kBufferSize = 256 << 10;
using Buffer = std::shared_ptr<uint8_t[]>;  // NOLINT(modernize-avoid-c-arrays)

// Cuts a stream of bytes into whole records, which stay valid while their buffer is held.
class RecordWindow {
 public:
  // Empty if the next record is not all here yet, or is no record at all.
  support::Bytes take();
  bool is_at_garbage() const;
  bool holds_only_messages() const;
  // Drops up to `size` bytes, and says how many.
  uint64_t discard(uint64_t size);
  size_t unread() const { return end_ - begin_; }

  // Where more bytes go; never empty. Report them with grow().
  std::span<uint8_t> room();
  void grow(size_t size) { end_ += size; }
  const Buffer& buffer() const { return buffer_; }

 private:
  Buffer buffer_;
  std::vector<Buffer> spares_;
  size_t begin_ = 0;
  size_t end_ = 0;
};

// The records of one file's data, in the order written, with compression undone.
class RecordStream {
 public:
  // Messages are perf's own closing lines, which end up in a pipe that takes its stderr too.
  enum class Ending : uint8_t { Clean, CutShort, Messages, Garbage };

  // Reads from the position of `bytes` up to the offset `end`; without one, to the last byte.
  RecordStream(ByteStream bytes, std::optional<uint64_t> end);

  // Empty at the end.
  support::Bytes next();
  // What holds the record last returned.
  const Buffer& buffer() const { return inflating_ ? inflated_.buffer() : stored_.buffer(); }

  Ending ending() const { return ending_; }
  uint64_t offset() const { return bytes_.position() - stored_.unread(); }
  ByteStream& bytes() { return bytes_; }

 private:
  support::Bytes next_stored();
  support::Bytes next_inflated();
  void start_inflating(support::Bytes record);
  void skip_payload(uint64_t size);
  uint64_t bytes_left() const { return end_.value_or(UINT64_MAX) - bytes_.position(); }

  ByteStream bytes_;
  std::optional<uint64_t> end_;
  Ending ending_ = Ending::Clean;
  RecordWindow stored_;

  // All compressed records of a file are one zstd stream, cut anywhere.
  std::shared_ptr<ZSTD_DCtx_s> zstd_;
  RecordWindow inflated_;
  support::Bytes compressed_;
  bool inflating_ = false;
};

}  // namespace temper::perf
