#pragma once

// What /proc says about tasks. Any of them may vanish at any moment, and then reads as empty.

#include <sys/types.h>

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "perf/recording_writer.h"

namespace temper::record {

// "/proc/TID/ENTRY".
std::string proc_path(pid_t tid, std::string_view entry);
std::string read_whole(const std::string& path);
std::string read_link(const std::string& path);
std::vector<int> numbered_entries(const std::string& folder);

struct TaskStatus {
  std::string name;
  char state = 0;
  pid_t pid = 0;  // of the process that the thread belongs to
  pid_t parent = 0;
  pid_t tracer = 0;
  uid_t effective_user = 0;
  gid_t effective_group = 0;
  uint64_t capabilities = 0;
  uint64_t pending_signals = 0;  // for this thread alone
  uint64_t handled_signals = 0;

  bool is_dead() const { return state == 'Z' || state == 'X'; }
};

inline bool has_signal(uint64_t set, int signal) { return (set >> (signal - 1) & 1) != 0; }

std::optional<TaskStatus> read_status(pid_t tid);
bool is_alive(pid_t tid);
// Running, or waiting for a processor.
bool is_runnable(pid_t tid);
// In nanoseconds; exact only while the thread is not running, and 0 if the kernel does not say.
uint64_t read_cpu_time(pid_t tid);
bool has_live_thread(pid_t pid);

// Remembers each process's parent, so that a second look, just after the first, is cheap.
class ProcessTree {
 public:
  // The threads of a process and of all its descendants, bar this process; parents come first.
  std::vector<pid_t> threads_under(pid_t pid);

 private:
  std::map<pid_t, pid_t> parents_;
};

std::vector<perf::CodeMapping> read_code_mappings(pid_t tid);
// Whether those are still the ones. This takes a tenth of the time, but before Linux 6.11 the
// answer is always no.
bool still_has_code_mappings(pid_t tid, std::span<const perf::CodeMapping> mappings);

}  // namespace temper::record
