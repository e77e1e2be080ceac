#include "record/lookahead/tracees.h"

#include <algorithm>
#include <cerrno>

#include "record/perf_events.h"

namespace temper::record {

void Tracee::interrupt() { is_interrupted = ptrace(PTRACE_INTERRUPT, tid, nullptr, nullptr) == 0; }

void Tracee::stop_clock() {
  clock = {};
  wall_clock = {};
  branches_owed = 0;
}

void Tracee::set_job_stopped(bool is_stopped) {
  if (std::exchange(is_job_stopped, is_stopped) != is_stopped && guard) guard->arm(!is_stopped);
}

Tracees::Tracees(bool clocks_run_in_shifts) {
  if (clocks_run_in_shifts) shifts_.emplace();
  own_clock_ = open_event(user_clock(0), 0, -1);
  if (!own_clock_) why_wall_clock_ = explain_refusal(errno);
}

Tracee* Tracees::find(pid_t tid) {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : &found->second;
}

Tracee& Tracees::add(pid_t tid, pid_t pid) {
  Tracee thread{.tid = tid, .pid = pid, .is_released = last_to_release_.contains(pid)};
  if (const Tracee* leader = find(pid)) {
    thread.guard = leader->guard;
  } else if (why_wall_clock_.empty()) {
    thread.guard = std::make_shared<StopGuard>(pid);
  }
  return threads_[tid] = std::move(thread);
}

void Tracees::remove(pid_t tid) {
  const auto removed = threads_.extract(tid);
  if (removed) resume_if_last(removed.mapped().pid);
}

void Tracees::start_clock(Tracee& thread, uint64_t interval) {
  thread.stop_clock();
  if (is_leaving_ || thread.is_released) return;
  if (!why_wall_clock_.empty()) return thread.wall_clock.restart(thread.tid, interval);
  if (shifts_ && !shifts_->is_on()) return;
  thread.clock = StopClock(thread.tid, clock_interval(interval), *thread.guard);
  if (!thread.clock && errno != ESRCH) why_unclocked_ = explain_refusal(errno);
}

void Tracees::restart_clock(Tracee& thread, uint64_t interval) {
  thread.clock ? thread.clock.restart(clock_interval(interval)) : start_clock(thread, interval);
}

uint64_t Tracees::clock_interval(uint64_t interval) const {
  return shifts_ ? 1 + interval / ClockShifts::kSpeedUp : interval;
}

uint64_t Tracees::tend_clocks(Pace& pace) {
  if (!why_wall_clock_.empty()) return interrupt_due_threads();
  return shifts_ ? change_shifts(pace) : UINT32_MAX;
}

uint64_t Tracees::change_shifts(Pace& pace) {
  const uint64_t time = now();
  if (shifts_->advance(time, threads_.size())) {
    for (auto& [tid, thread] : threads_) {
      if (shifts_->is_on()) {
        start_clock(thread, pace.first_interval());
      } else {
        thread.clock = {};
      }
    }
  }
  return shifts_->next_change() - time;
}

uint64_t Tracees::interrupt_due_threads() {
  uint64_t wait = UINT32_MAX;
  const uint64_t time = now();
  for (auto& [tid, thread] : threads_) {
    if (thread.is_interrupted) continue;
    if (thread.wall_clock.is_due(time, threads_.size()) && is_runnable(tid)) thread.interrupt();
    wait = std::min(wait, thread.wall_clock.due() - time);
  }
  return wait;
}

void Tracees::resume(Tracee& thread, int signal) {
  const bool follows_calls =
      thread.branches_owed != 0 || thread.checks_leaks || thread.call.is_altered();
  if (thread.is_released && !thread.call.is_altered() && !StopClock::may_stop(thread.tid)) {
    ptrace(PTRACE_DETACH, thread.tid, nullptr, signal);
    remove(thread.tid);
  } else {
    ptrace(follows_calls ? PTRACE_SYSCALL : PTRACE_CONT, thread.tid, nullptr, signal);
  }
}

void Tracees::release_process(Tracee& thread) {
  last_to_release_[thread.pid] = thread.tid;
  for (auto& [tid, other] : threads_) {
    if (other.pid != thread.pid) continue;
    other.stop_clock();
    other.is_released = true;
    if (tid != thread.tid) other.interrupt();
  }
  resume_if_last(thread.pid);
}

void Tracees::resume_if_last(pid_t pid) {
  const auto waiting = last_to_release_.find(pid);
  if (waiting == last_to_release_.end()) return;
  const pid_t last = waiting->second;
  for (const auto& [tid, other] : threads_) {
    if (other.pid == pid && tid != last && is_alive(tid)) return;
  }
  last_to_release_.erase(waiting);
  if (Tracee* thread = find(last)) resume(*thread);
}

void Tracees::prepare_to_leave() {
  is_leaving_ = true;
  for (auto& [tid, thread] : threads_) {
    thread.stop_clock();
    if (thread.call.is_altered()) thread.interrupt();
  }
}

bool Tracees::can_leave() const {
  return std::ranges::none_of(threads_, [](const auto& entry) {
    const auto& [tid, thread] = entry;
    return !thread.is_job_stopped &&
           (StopClock::may_stop(tid) ||
            ((thread.call.is_altered() || thread.is_interrupted) && is_alive(tid)));
  });
}

}  // namespace temper::record
