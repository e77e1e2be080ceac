#include "perf/record_stream.h"

#include <zstd.h>

#include <algorithm>

#include "perf/event.h"
#include "support/error.h"
#include "support/reader.h"

namespace temper::perf {
namespace {

using support::Bytes;

// Known types are far below this, simpleperf's too; text read as a header is far above.
constexpr uint32_t kTypeLimit = 1U << 16;

// Two kinds of record are followed by data that their size leaves out.
uint64_t payload_after(Bytes record) {
  const uint32_t type = header_of(record).type;
  const Bytes body = record.subspan(sizeof(perf_event_header));
  if (type == kRecordAuxTrace && body.size() >= 8) return support::load<uint64_t>(body.data());
  if (type == kRecordTracingData && body.size() >= 4) {
    return support::align_up(support::load<uint32_t>(body.data()), 8);
  }
  return 0;
}

}  // namespace

bool RecordWindow::is_at_garbage() const {
  if (unread() < sizeof(perf_event_header)) return false;
  const auto header = support::load<perf_event_header>(&buffer_[begin_]);
  return header.size < sizeof header || header.type >= kTypeLimit;
}

bool RecordWindow::holds_only_messages() const {
  const std::string_view text = support::as_text({&buffer_[begin_], unread()});
  return text.starts_with("[ perf record:") && text.find('\0') == std::string_view::npos;
}

Bytes RecordWindow::take() {
  if (unread() < sizeof(perf_event_header) || is_at_garbage()) return {};
  const size_t size = support::load<perf_event_header>(&buffer_[begin_]).size;
  if (size > unread()) return {};
  return {&buffer_[std::exchange(begin_, begin_ + size)], size};
}

uint64_t RecordWindow::discard(uint64_t size) {
  size = std::min<uint64_t>(size, unread());
  begin_ += size;
  return size;
}

std::span<uint8_t> RecordWindow::room() {
  if (!buffer_ || end_ == kBufferSize) {
    // Reusing buffers spares a page fault for every 4 KiB read.
    auto spare = std::ranges::find(spares_, 1, &Buffer::use_count);
    if (spare == spares_.end()) spare = spares_.emplace(spare, new uint8_t[kBufferSize]);
    if (buffer_) std::copy_n(buffer_.get() + begin_, unread(), spare->get());
    buffer_ = *spare;
    end_ -= std::exchange(begin_, 0);
  }
  return {&buffer_[end_], kBufferSize - end_};
}

RecordStream::RecordStream(ByteStream bytes, std::optional<uint64_t> end)
    : bytes_(std::move(bytes)), end_(end) {}

Bytes RecordStream::next() {
  while (true) {
    if (inflating_) {
      if (const Bytes record = next_inflated(); !record.empty()) return record;
      inflating_ = false;
    }
    const Bytes record = next_stored();
    if (record.empty()) return record;
    const uint32_t type = header_of(record).type;
    if (type == kRecordCompressed || type == kRecordCompressed2) {
      start_inflating(record);
    } else if (const uint64_t payload = payload_after(record); payload != 0) {
      skip_payload(payload);
    } else {
      return record;
    }
  }
}

Bytes RecordStream::next_stored() {
  while (ending_ == Ending::Clean) {
    if (const Bytes record = stored_.take(); !record.empty()) return record;
    if (stored_.is_at_garbage() && !stored_.holds_only_messages()) {
      ending_ = Ending::Garbage;
      break;
    }
    const std::span<uint8_t> room = stored_.room();
    const size_t size = bytes_.read(room.first(std::min<uint64_t>(room.size(), bytes_left())));
    stored_.grow(size);
    if (size != 0) continue;
    if (stored_.is_at_garbage()) {
      ending_ = Ending::Messages;
    } else if (stored_.unread() != 0 || inflated_.unread() != 0 || (end_ && bytes_left() != 0)) {
      ending_ = Ending::CutShort;
    }
    break;
  }
  return {};
}

void RecordStream::skip_payload(uint64_t size) {
  size -= stored_.discard(size);
  if (bytes_.skip(std::min(size, bytes_left())) != size) ending_ = Ending::CutShort;
}

void RecordStream::start_inflating(Bytes record) {
  support::Reader in(record, bytes_.name());
  const bool has_length = in.read<perf_event_header>().type == kRecordCompressed2;
  compressed_ = in.bytes(has_length ? in.u64() : in.remaining());
  if (!zstd_) zstd_.reset(ZSTD_createDCtx(), ZSTD_freeDCtx);
  inflating_ = true;
}

Bytes RecordStream::next_inflated() {
  while (true) {
    if (const Bytes record = inflated_.take(); !record.empty()) return record;
    const std::span<uint8_t> room = inflated_.room();
    ZSTD_inBuffer in{compressed_.data(), compressed_.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    if (inflated_.is_at_garbage() || ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &out, &in))) {
      support::fail("{}: the compressed data before byte {} is damaged; record it again",
                    bytes_.name(), offset());
    }
    compressed_ = compressed_.subspan(in.pos);
    inflated_.grow(out.pos);
    if (out.pos == 0 && compressed_.empty()) return {};
  }
}

}  // namespace temper::perf
