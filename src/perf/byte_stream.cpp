#include "perf/byte_stream.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "support/error.h"
#include "support/inputs.h"

namespace temper::perf {
namespace {

constexpr size_t kStep = 1 << 20;
constexpr uint64_t kFurthestPeekInPipe = 256 << 20;

}  // namespace

ByteStream::ByteStream(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                        : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) support::fail_on_file(name_, "open it");
  support::protect_input(file_.get(), name_);
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
  // Best effort: the default 64 KiB makes writer and reader take turns too often.
  if (S_ISFIFO(status.st_mode) && fcntl(file_.get(), F_GETPIPE_SZ) < static_cast<int>(kStep)) {
    fcntl(file_.get(), F_SETPIPE_SZ, kStep);
  }
}

size_t ByteStream::fetch(std::span<uint8_t> into, uint64_t offset) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = size_ ? pread(file_.get(), &into[done], into.size() - done, offset + done)
                                : ::read(file_.get(), &into[done], into.size() - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) support::fail_on_file(name_, "read it");
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

size_t ByteStream::read(std::span<uint8_t> into) {
  size_t done = std::min(into.size(), ahead_.size() - ahead_used_);
  std::copy_n(ahead_.begin() + ahead_used_, done, into.begin());
  ahead_used_ += done;
  done += fetch(into.subspan(done), position_);
  position_ += done;
  return done;
}

uint64_t ByteStream::skip(uint64_t size) {
  const uint64_t start = position_;
  if (size_) {
    position_ += std::min(size, *size_ - std::min(*size_, position_));
    return position_ - start;
  }
  std::vector<uint8_t> sink(std::min<uint64_t>(size, kStep));
  while (const uint64_t left = size - (position_ - start)) {
    if (read(std::span(sink).first(std::min<uint64_t>(left, kStep))) == 0) break;
  }
  return position_ - start;
}

std::vector<uint8_t> ByteStream::peek(uint64_t offset, uint64_t size) {
  if (size_) {
    std::vector<uint8_t> bytes(std::min(size, *size_ - std::min(*size_, offset)));
    bytes.resize(fetch(bytes, offset));
    return bytes;
  }
  if (std::max(offset - position_, size) > kFurthestPeekInPipe) return {};
  const size_t begin = ahead_used_ + (offset - position_);
  while (ahead_.size() < begin + size) {
    const size_t held = ahead_.size();
    ahead_.resize(std::min(begin + size, held + kStep));
    ahead_.resize(held + fetch(std::span(ahead_).subspan(held), 0));
    if (ahead_.size() == held) break;
  }
  return {ahead_.begin() + std::min(begin, ahead_.size()),
          ahead_.begin() + std::min(begin + size, ahead_.size())};
}

std::vector<uint8_t> ByteStream::read_rest() {
  std::vector<uint8_t> bytes;
  for (size_t held = 0; held == bytes.size();) {
    bytes.resize(held + (held == 0 ? size_.value_or(0) + 1 : kStep));
    const size_t room = bytes.size();
    bytes.resize(held + read(std::span(bytes).subspan(held)));
    held = room;
  }
  return bytes;
}

}  // namespace temper::perf
