// The counters live in a shared mapping of their file, so the kernel keeps them however the process
// ends, and they can be read while it runs.

#include <errno.h>  // NOLINT(modernize-deprecated-headers)
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <time.h>  // NOLINT(modernize-deprecated-headers)

#include "runtime/process.h"

namespace temper::runtime {
namespace {

// Returns the first error, if any.
long make_folders(Text& path) {
  long error = 0;
  for (uint32_t end = 1; end <= path.size; ++end) {
    const char letter = path.data[end];
    if (letter != '/' && letter != '\0') continue;
    path.data[end] = '\0';
    const long result = system_call(__NR_mkdir, path.data, 0777);
    if (error == 0 && result != -EEXIST) error = result;
    path.data[end] = letter;
  }
  return error;
}

// Going past a limit on file size, or touching a mapped page of a full disk, raises a signal.
long check_room(uint64_t size) {
  rlimit limit{};
  system_call(__NR_getrlimit, RLIMIT_FSIZE, &limit);
  if (limit.rlim_cur < size) return -EFBIG;
  struct statfs disk{};
  const long error = system_call(__NR_statfs, settings().folder.data, &disk);
  if (error != 0) return error;
  return disk.f_blocks != 0 && disk.f_bavail * disk.f_bsize < 2 * size ? -ENOSPC : 0;
}

Text& add_unique_name(Text& path) {
  timespec now{};
  system_call(__NR_clock_gettime, CLOCK_REALTIME, &now);
  path.add_number(system_call(__NR_getpid)).add('-');
  return path.add_number(now.tv_sec * 1'000'000'000 + now.tv_nsec);
}

long write_all(long file, const char* bytes, uint64_t size) {
  while (size != 0) {
    const long written = system_call(__NR_write, file, bytes, size);
    if (written <= 0) return written == 0 ? -EIO : written;
    bytes += written;
    size -= written;
  }
  return 0;
}

// Has `fill` write a hidden file, which becomes Settings::path once it is whole.
template <class Fill>
long publish(uint64_t size, const Fill& fill) {
  if (const long error = check_room(size)) return error;
  Text& hidden =
      add_unique_name(settings().other_path.clear().add(settings().folder.data).add("/."));
  const long file =
      system_call(__NR_open, hidden.data, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0) return file;
  long error = fill(file);
  system_call(__NR_close, file);
  if (error == 0) error = system_call(__NR_rename, hidden.data, settings().path.data);
  if (error != 0) system_call(__NR_unlink, hidden.data);
  return error;
}

Text& path_in_folder() { return settings().path.clear().add(settings().folder.data).add('/'); }

long publish_map() {
  const Text& path = path_in_folder().add(temper_config.header.map_name);
  if (system_call(__NR_access, path.data, F_OK) == 0) return 0;
  const long unmade = make_folders(settings().folder);
  const Extent& map = temper_config.map;
  const long error =
      publish(map.size, [&](long file) { return write_all(file, start_of(map), map.size); });
  return error == -ENOENT && unmade != 0 ? unmade : error;
}

}  // namespace

long open_counts_file() {
  if (const long error = publish_map()) return error;
  const uint64_t size = temper_config.data.size - kSharedOffset;
  add_unique_name(path_in_folder()).add(".counts");
  return publish(size, [&](long file) {
    const auto* header = reinterpret_cast<const char*>(&temper_config.header);
    if (const long error = write_all(file, header, sizeof(CountsHeader))) return error;
    if (const long error = system_call(__NR_ftruncate, file, size)) return error;
    const long mapped = system_call(__NR_mmap, shared_memory(), size, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_FIXED, file);
    if (mapped < 0) return mapped;
    // Reading ahead would give the file disk blocks for counters that never run.
    system_call(__NR_madvise, mapped, size, MADV_RANDOM);
    return 0L;
  });
}

}  // namespace temper::runtime
