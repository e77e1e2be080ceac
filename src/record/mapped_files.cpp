#include "record/mapped_files.h"

#include <absl/strings/escaping.h>
#include <sys/stat.h>

#include "elf/binary.h"
#include "record/procfs.h"
#include "support/error.h"

namespace temper::record {

FileVersion FileVersion::of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return {};
  return {file.st_dev, file.st_ino, file.st_ctim.tv_sec * 1'000'000'000 + file.st_ctim.tv_nsec};
}

std::string reachable_path(pid_t tid, const perf::CodeMapping& mapping) {
  if (mapping.inode == 0) return {};
  if (mapping.path.ends_with(" (deleted)")) {
    // As after an upgrade. Anyone can still reach the executable; only root, the libraries.
    std::string executable = proc_path(tid, "exe");
    if (read_link(executable) == mapping.path) return executable;
    return proc_path(tid,
                     fmt::format("map_files/{:x}-{:x}", mapping.range.begin, mapping.range.end));
  }
  const std::string under_root = proc_path(tid, "root") + mapping.path;
  return access(under_root.c_str(), F_OK) == 0 ? under_root : mapping.path;
}

const std::string& BuildIds::of(const std::string& path) {
  const auto [entry, is_new] = known_.try_emplace(FileVersion::of(path));
  if (is_new && entry->first != FileVersion{}) {
    try {
      entry->second = absl::HexStringToBytes(elf::Binary::open(path).build_id());
    } catch (const support::Error&) {
      entry->second.clear();  // a process may run code from any kind of file
    }
  }
  return entry->second;
}

}  // namespace temper::record
