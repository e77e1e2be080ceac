#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace temper::record {

// Runs a command with another file in the place of a binary that it uses, and leaves that binary
// alone. Each run sees the other file through a mount that only it has. Where the kernel allows
// none, the words of the command that name the binary are replaced.
class TimedRuns {
 public:
  // Fails if neither way can work. A file on standard input is read again by each run, from where
  // it stands now; anything else there is not passed on.
  TimedRuns(std::vector<std::string> command, const std::string& binary);

  // Returns the seconds that passed. Output is discarded. Fails if the command does.
  double run(const std::string& substitute) const;
  // Runs the command once with the binary itself, and fails if it does.
  void try_out() const { run(binary_); }

 private:
  bool mount_over_binary(const char* substitute) const;
  bool names_binary(size_t word) const;

  std::vector<std::string> command_;
  std::string binary_;
  std::string user_map_;
  std::string group_map_;
  off_t input_offset_ = -1;
  bool can_mount_ = false;
};

}  // namespace temper::record
