#pragma once

#include <sys/types.h>

#include <cstdint>

namespace temper::record {

// Stands in for a StopClock where perf events are denied, as in most containers. When it is due,
// the tracer looks whether the thread is running, and if so interrupts it through ptrace.
class WallClock {
 public:
  // The interval begins at the next call of is_due(), by when the thread has been resumed.
  void restart(pid_t tid, uint64_t interval);
  // Also sets the next time.
  bool is_due(uint64_t time, size_t thread_count);
  uint64_t due() const { return due_; }
  // On a busy machine, an interrupted thread may only have been waiting for a processor.
  bool has_run_enough(pid_t tid) const;

 private:
  static constexpr uint64_t kNever = UINT64_MAX;

  uint64_t interval_ = kNever;
  uint64_t due_ = kNever;
  uint64_t cpu_time_ = 0;
};

}  // namespace temper::record
