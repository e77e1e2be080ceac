#pragma once

#include <map>
#include <memory>
#include <string>

#include "record/lookahead/clock_shifts.h"
#include "record/lookahead/interrupted_call.h"
#include "record/lookahead/pace.h"
#include "record/lookahead/stop_clock.h"
#include "record/lookahead/wall_clock.h"
#include "record/procfs.h"

namespace temper::record {

struct Tracee {
  pid_t tid = 0;
  pid_t pid = 0;
  std::shared_ptr<StopGuard> guard;  // its process's; must outlive the clock
  StopClock clock;
  WallClock wall_clock;
  InterruptedCall call;
  // What remains of a trace that has reached a system call, to be taken when the call returns.
  // Otherwise the code just after a call would hardly ever be in a trace.
  uint64_t branches_owed = 0;
  uint64_t sample_cost = 0;  // in nanoseconds, of the parts taken so far
  bool checks_leaks = false;
  bool is_interrupted = false;
  bool is_job_stopped = false;
  bool is_released = false;  // to be detached in place of being resumed

  // Asks for a stop.
  void interrupt();
  void stop_clock();
  void set_job_stopped(bool is_stopped);
};

// The threads that this process traces, and their clocks.
class Tracees {
 public:
  explicit Tracees(bool clocks_run_in_shifts);

  Tracee* find(pid_t tid);
  Tracee& add(pid_t tid, pid_t pid);
  void remove(pid_t tid);

  void start_clock(Tracee& thread, uint64_t interval);
  void restart_clock(Tracee& thread, uint64_t interval);
  // Returns how long until it should be called again, in nanoseconds.
  uint64_t tend_clocks(Pace& pace);

  // Ends a ptrace stop. A released thread is removed.
  void resume(Tracee& thread, int signal = 0);
  // Detaches a stopped thread, but only after all the others of its process.
  void release_process(Tracee& thread);

  // When this process ends, the kernel detaches every thread without disturbing it. All that must
  // not be left behind is a clock's signal or an altered call: handle stops until can_leave().
  void prepare_to_leave();
  bool is_leaving() const { return is_leaving_; }
  bool can_leave() const;

  // Each is empty if there is nothing to say.
  const std::string& why_wall_clock() const { return why_wall_clock_; }
  const std::string& why_unclocked() const { return why_unclocked_; }

 private:
  uint64_t interrupt_due_threads();
  uint64_t change_shifts(Pace& pace);
  uint64_t clock_interval(uint64_t interval) const;
  void resume_if_last(pid_t pid);

  std::map<pid_t, Tracee> threads_;
  std::map<pid_t, pid_t> last_to_release_;  // by process
  std::optional<ClockShifts> shifts_;
  // Kept open, as opening the machine's only event takes milliseconds.
  support::Descriptor own_clock_;
  std::string why_wall_clock_;
  std::string why_unclocked_;
  bool is_leaving_ = false;
};

}  // namespace temper::record
