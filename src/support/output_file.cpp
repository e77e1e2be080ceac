#include "support/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "support/error.h"
#include "support/inputs.h"

namespace temper::support {
namespace {

namespace fs = std::filesystem;

std::string temporary_name_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".temper-{:08x}.tmp", std::random_device{}());
}

bool is_standard_stream(std::string_view path) { return path == "-" || path == "/dev/stdout"; }

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  std::error_code ignored;
  if (is_standard_stream(path_)) {
    file_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else if (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) {
    file_ = Descriptor(open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    refuse_overwriting_inputs(path_);
    std::error_code error;
    const fs::path target = fs::weakly_canonical(fs::absolute(path_, error), error);
    if (!target.has_filename()) fail("'{}' cannot be an output file; check the path", path_);
    target_ = target;
    // A file with no name vanishes with a killed process; not every file system has them.
    file_ = Descriptor(open(target.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666));
    if (!file_) {
      temporary_ = temporary_name_beside(target);
      file_ = Descriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0666));
    }
  }
  if (!file_) fail_on_file(path_, "create");
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::write(Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) fail_on_file(path_, "write");
    if (written > 0) bytes = bytes.subspan(written);
  }
}

void OutputFile::write_at(uint64_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file_.get(), bytes.data(), bytes.size(), offset);
    if (written < 0 && errno != EINTR) fail_on_file(path_, "write");
    if (written <= 0) continue;
    bytes = bytes.subspan(written);
    offset += written;
  }
}

void OutputFile::set_mode(mode_t mode) {
  if (is_regular() && fchmod(file_.get(), mode) != 0) fail_on_file(path_, "set permissions");
}

void OutputFile::commit() {
  if (!is_regular()) return;
  refuse_overwriting_inputs(path_);
  if (temporary_.empty()) {
    const std::string unnamed = fmt::format("/proc/self/fd/{}", file_.get());
    const std::string name = temporary_name_beside(target_);
    if (linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      fail_on_file(path_, "create");
    }
    temporary_ = name;
  }
  // A program cannot be run while it is open for writing.
  file_ = Descriptor();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail_on_file(path_, "replace");
  temporary_.clear();
}

void write_atomically(const std::string& path, Bytes content) {
  OutputFile file(path);
  file.write(content);
  file.commit();
}

void write_atomically(const std::string& path, std::string_view content) {
  write_atomically(path, as_bytes(content));
}

void refuse_overwriting(const std::string& input, const std::string& output) {
  std::error_code ignored;
  if (fs::is_regular_file(output, ignored) && fs::equivalent(input, output, ignored)) {
    fail_overwriting(input, output);
  }
}

}  // namespace temper::support
