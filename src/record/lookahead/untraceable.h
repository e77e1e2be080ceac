#pragma once

// Two kinds of program behave differently when traced, and have to be let go.

#include <map>

#include "record/lookahead/stopped_thread.h"
#include "record/mapped_files.h"
#include "record/procfs.h"

namespace temper::record {

// The kernel starts a set-uid program without its privilege if an ordinary user is tracing it.
bool lost_privilege(const TaskStatus& after_exec);
// For a thread stopped in exec: makes its first instructions execute the same program once more.
bool arrange_second_exec(StoppedThread& thread);

// LeakSanitizer traces its own process to look for leaks, which fails while we do.
class LeakCheckers {
 public:
  bool includes(pid_t pid);
  // For a thread entering a system call.
  static bool is_starting_check(const StoppedThread& thread);

 private:
  std::map<FileVersion, bool> programs_;
};

}  // namespace temper::record
