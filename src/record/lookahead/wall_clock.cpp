#include "record/lookahead/wall_clock.h"

#include <algorithm>

#include "record/procfs.h"

namespace temper::record {
namespace {

// Looking at a thread costs about 10 microseconds, and a server may have thousands of idle ones.
constexpr uint64_t kRestForEachThread = 100'000;

}  // namespace

void WallClock::restart(pid_t tid, uint64_t interval) {
  interval_ = interval;
  due_ = 0;
  cpu_time_ = read_cpu_time(tid);
}

bool WallClock::is_due(uint64_t time, size_t thread_count) {
  if (due_ == 0) due_ = time + interval_;
  if (time < due_) return false;
  due_ = time + std::max(interval_, kRestForEachThread * thread_count);
  return true;
}

bool WallClock::has_run_enough(pid_t tid) const {
  if (interval_ == kNever) return false;
  const uint64_t cpu_time = read_cpu_time(tid);
  return cpu_time == 0 || cpu_time - cpu_time_ >= interval_ / 2;
}

}  // namespace temper::record
