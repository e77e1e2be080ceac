#include "harness.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>

#include "support/error.h"
#include "support/mapped_file.h"
#include "support/parallel.h"

namespace temper::fuzz {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSeparator = "\n-next file-\n";

thread_local bool is_confined = false;

bool may_open(const char* path) {
  if (!is_confined) return true;
  // An original is recovered into a file in memory.
  std::error_code ignored;
  if (fs::read_symlink(path, ignored).native().starts_with("/memfd:")) return true;
  static const std::string kFolder = fs::current_path() / "";
  return ((kFolder / fs::path(path)).lexically_normal() / "").native().starts_with(kFolder);
}

}  // namespace

std::vector<support::Bytes> split_files(support::Bytes input) {
  std::vector<support::Bytes> files;
  for (size_t end = 0; (end = support::as_text(input).find(kSeparator)) != std::string::npos;) {
    files.push_back(input.first(end));
    input = input.subspan(end + kSeparator.size());
  }
  files.push_back(input);
  return files;
}

void write_files(support::Bytes input, std::initializer_list<const char*> names) {
  std::vector<support::Bytes> files = split_files(input);
  files.resize(names.size());
  for (auto file = files.begin(); const char* name : names) {
    file->empty() ? static_cast<void>(unlink(name)) : write_file(name, *file);
    ++file;
  }
}

void write_file(const char* name, support::Bytes content) {
  // Truncating a file would make ext4 write it to the disk.
  unlink(name);
  std::ofstream(name, std::ios::binary) << support::as_text(content);
}

void attempt(absl::FunctionRef<void()> step) {
  try {
    step();
  } catch (const support::Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace temper::fuzz

// These replace the library's, as AddressSanitizer sees a read past the end only on the heap.
namespace temper::support {

MappedFile MappedFile::open(const std::string& path) {
  std::error_code error;
  const size_t size = std::filesystem::file_size(path, error);
  if (error || !fuzz::may_open(path.c_str())) fail("{}: cannot open it", path);
  const auto bytes = std::make_shared<std::vector<uint8_t>>(size);
  std::ifstream(path, std::ios::binary).read(reinterpret_cast<char*>(bytes->data()), size);
  MappedFile file;
  file.data_ = {bytes, bytes->data()};
  file.size_ = size;
  file.mode_ = 0600;
  return file;
}

void MappedFile::release(Bytes /*part*/) const {}

}  // namespace temper::support

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names
extern "C" int __real_open(const char* path, int flags, mode_t mode);

extern "C" int __wrap_open(const char* path, int flags, mode_t mode) {
  if (temper::fuzz::may_open(path)) return __real_open(path, flags, mode);
  errno = EACCES;
  return -1;
}
// NOLINTEND(bugprone-reserved-identifier)

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace temper;
  support::set_thread_count(1);
  fuzz::is_confined = true;
  if (size != 0) fuzz::attempt([&] { fuzz::try_input({data, size}); });
  fuzz::is_confined = false;
  return 0;
}
