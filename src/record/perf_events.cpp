#include "record/perf_events.h"

#include <absl/strings/numbers.h>
#include <fmt/core.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstring>
#include <ctime>

#include "record/procfs.h"

namespace temper::record {
namespace {

uint64_t read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

perf_event_attr user_clock(uint64_t period) {
  perf_event_attr event{};
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.sample_period = period;
  event.exclude_kernel = event.exclude_hv = 1;
  return event;
}

support::Descriptor open_event(perf_event_attr event, pid_t tid, int cpu) {
  event.size = sizeof event;
  return support::Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

std::string explain_refusal(int error) {
  int paranoia = 0;
  const bool is_known =
      absl::SimpleAtoi(read_whole("/proc/sys/kernel/perf_event_paranoid"), &paranoia);
  std::string advice = "allow perf_event_open in the container's seccomp profile";
  if (error == EMFILE) {
    advice = "raise 'ulimit -n'";
  } else if (error == ESRCH) {
    advice = "check that the process is still running";
  } else if (error == EACCES) {
    advice = is_known && paranoia > 2 ? "run 'sysctl kernel.perf_event_paranoid=2' as root"
                                      : "run as root, or as the process's owner";
  }
  return fmt::format("perf events are denied ({}); {}", std::strerror(error), advice);
}

uint64_t now() { return read_clock(CLOCK_MONOTONIC); }
uint64_t own_cpu_time() { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

}  // namespace temper::record
