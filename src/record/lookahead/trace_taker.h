#pragma once

#include <absl/container/flat_hash_map.h>

#include "perf/recording_writer.h"
#include "record/lookahead/emulator_pool.h"
#include "record/lookahead/stopped_thread.h"
#include "record/procfs.h"
#include "record/record.h"

namespace temper::record {

// Takes traces of stopped threads, and writes them with all that a reader needs to place them.
class TraceTaker {
 public:
  struct Taken {
    size_t branches = 0;
    bool reached_system_call = false;
  };

  TraceTaker(const Options& options, uint64_t period, support::OutputFile& output);

  void note_thread(pid_t tid, const TaskStatus& status, bool is_new);
  void note_exec(pid_t pid, const TaskStatus& status);
  void note_process_end(pid_t pid);

  // The trace is held until write_trace(), so that the thread need not wait for that.
  // `time_limit` is in nanoseconds.
  Taken take(pid_t pid, const StoppedThread& thread, size_t length,
             std::optional<uint64_t> time_limit);
  void write_trace(uint64_t period);
  void finish(Outcome& outcome);

 private:
  struct Process {
    FileVersion program;
    AddressSpace space;
    bool has_focus = false;
    bool ran_before_recording = false;
  };

  void note_mappings(pid_t pid, pid_t tid, Process& process);

  perf::RecordingWriter writer_;
  size_t trace_length_;
  BuildIds build_ids_;
  std::optional<FileVersion> focus_;
  std::string focus_build_id_;
  EmulatorPool emulators_;
  absl::flat_hash_map<pid_t, Process> processes_;

  std::optional<perf::Origin> mappings_owed_;
  emulate::Registers registers_;
  perf::Origin origin_;
  std::vector<emulate::Branch> trace_;
  std::vector<perf::BranchEntry> stack_;
  uint64_t samples_ = 0;
  uint64_t branches_ = 0;
  std::array<uint64_t, 5> endings_{};  // by emulate::Ending
  bool met_32_bit_code_ = false;
};

}  // namespace temper::record
