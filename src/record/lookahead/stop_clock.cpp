#include "record/lookahead/stop_clock.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "record/perf_events.h"
#include "record/procfs.h"

namespace temper::record {
namespace {

bool signal_on_activity(int descriptor, f_owner_ex receiver, int signal) {
  return fcntl(descriptor, F_SETSIG, signal) == 0 &&
         fcntl(descriptor, F_SETOWN_EX, &receiver) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0;
}

}  // namespace

StopGuard::StopGuard(pid_t pid) : pid_(pid) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  ends_ = {support::Descriptor(ends[0]), support::Descriptor(ends[1])};
  arm(true);
}

void StopGuard::arm(bool is_armed) {
  for (const support::Descriptor& end : ends_) {
    if (is_armed) {
      signal_on_activity(end.get(), {F_OWNER_PID, pid_}, SIGCONT);
    } else {
      fcntl(end.get(), F_SETFL, 0);
    }
  }
}

int StopGuard::highest_descriptor() const { return std::max(ends_[0].get(), ends_[1].get()); }

StopClock::StopClock(pid_t tid, uint64_t interval, const StopGuard& guard) {
  errno = EMFILE;
  if (guard.highest_descriptor() < 0) return;
  support::Descriptor event = open_event(user_clock(interval), tid, -1);
  if (event && event.get() < guard.highest_descriptor()) {
    event = support::Descriptor(fcntl(event.get(), F_DUPFD_CLOEXEC, guard.highest_descriptor()));
  }
  if (event && signal_on_activity(event.get(), {F_OWNER_TID, tid}, SIGSTOP)) {
    event_ = std::move(event);
  }
}

bool StopClock::has_stopped(pid_t tid) {
  siginfo_t info{};
  return ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info) == 0 && info.si_code == POLL_IN;
}

bool StopClock::may_stop(pid_t tid) {
  const std::optional<TaskStatus> status = read_status(tid);
  return status && !status->is_dead() && has_signal(status->pending_signals, SIGSTOP);
}

void StopClock::restart(uint64_t interval) const {
  ioctl(event_.get(), PERF_EVENT_IOC_PERIOD, &interval);
}

}  // namespace temper::record
