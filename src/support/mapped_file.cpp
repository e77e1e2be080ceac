#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/inputs.h"

namespace temper::support {

MappedFile MappedFile::open(const std::string& path) {
  // O_NONBLOCK keeps a named pipe from hanging the open.
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) fail_on_file(path, "open");
  if (!S_ISREG(status.st_mode)) fail("{}: not a regular file; check the path", path);
  protect_input(file.get(), path);

  MappedFile mapped;
  mapped.size_ = status.st_size;
  mapped.mode_ = status.st_mode & ALLPERMS;
  if (status.st_uid != geteuid()) mapped.mode_ &= ~S_ISUID;
  if (status.st_gid != getegid()) mapped.mode_ &= ~S_ISGID;
  if (mapped.size_ == 0) return mapped;
  void* data = mmap(nullptr, mapped.size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (data == MAP_FAILED) fail_on_file(path, "read");
  mapped.data_.reset(static_cast<uint8_t*>(data),
                     [size = mapped.size_](uint8_t* start) { munmap(start, size); });
  return mapped;
}

void MappedFile::release(Bytes part) const {
  const auto offset =
      reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(data_.get());
  if (part.empty() || offset >= size_) return;
  const uint64_t begin = align_down(offset, getpagesize());
  const uint64_t end = offset + part.size();
  madvise(const_cast<uint8_t*>(data_.get()) + begin, end - begin, MADV_DONTNEED);
}

}  // namespace temper::support
