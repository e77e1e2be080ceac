#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <map>
#include <string>

#include "perf/recording_writer.h"

namespace temper::record {

// Tells a file from any other, and from itself once it has been rewritten. All zero for no file.
struct FileVersion {
  uint64_t device = 0;
  uint64_t inode = 0;
  int64_t changed = 0;

  static FileVersion of(const std::string& path);
  bool is_same_file(const FileVersion& other) const {
    return inode != 0 && inode == other.inode && device == other.device;
  }
  auto operator<=>(const FileVersion&) const = default;
};

// A path by which we can open the file behind a mapping, whatever the process's root is.
std::string reachable_path(pid_t tid, const perf::CodeMapping& mapping);

// Reads each file once.
class BuildIds {
 public:
  // Raw bytes; empty if the file has none, or cannot be read.
  const std::string& of(const std::string& path);

 private:
  std::map<FileVersion, std::string> known_;
};

}  // namespace temper::record
