// Look-ahead mode: traces every thread under the subject, takes a trace whenever a thread's clock
// stops it, and passes everything else through as if nobody were watching.

#include <absl/cleanup/cleanup.h>
#include <absl/container/node_hash_map.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <set>

#include "record/lookahead/pace.h"
#include "record/lookahead/stop_clock.h"
#include "record/lookahead/trace_taker.h"
#include "record/perf_events.h"
#include "record/sampler.h"
#include "support/error.h"

namespace temper::record {
namespace {

constexpr uint64_t kTraceOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
constexpr int kSystemCallStop = SIGTRAP | 0x80;
// Following a trace through a system call costs two more stops.
constexpr uint64_t kMostPartsOfTrace = 8;

struct Thread {
  pid_t pid = 0;
  std::shared_ptr<StopGuard> guard;  // its process's; must outlive the clock
  StopClock clock;
  bool is_job_stopped = false;
  // What remains of a trace that has reached a system call, to be taken when the call returns.
  // Otherwise the code just after a call would hardly ever be in a trace.
  uint64_t branches_owed = 0;
};

support::Descriptor watch_children() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  return support::Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
}

[[noreturn]] void fail_to_trace(pid_t pid, int error) {
  const std::optional<TaskStatus> status = read_status(pid);
  if (status && status->tracer != 0) {
    support::fail("process {} is already traced by process {}; end that, or use --mode timer", pid,
                  status->tracer);
  }
  support::fail(
      "ptrace is denied ({}); run as the process's owner with kernel.yama.ptrace_scope=0, or give "
      "temper CAP_SYS_PTRACE",
      std::strerror(error));
}

class Tracer : public Sampler {
 public:
  Tracer(Subject subject, const Options& options, support::OutputFile& output)
      : trace_length_(options.trace_length),
        pace_(options),
        traces_(options, pace_.period(), output),
        is_started_(subject.is_running) {
    if (!open_event(user_clock(0), 0, -1)) support::fail("{}", explain_refusal(errno));
    if (!seize(subject.pid)) fail_to_trace(subject.pid, errno);
    if (subject.is_running) seize_all_under(subject.pid);
  }

  ~Tracer() override { let_go(); }

  void run(int stop, Outcome& outcome) override {
    std::array<pollfd, 2> waits = {{{stop, POLLIN}, {children_.get(), POLLIN}}};
    while (waits[0].revents == 0) {
      poll(waits.data(), waits.size(), -1);
      signalfd_siginfo ignored;
      std::ignore = read(children_.get(), &ignored, sizeof ignored);
      handle_stops();
    }
    let_go();
    traces_.finish(outcome);
    outcome.warnings.assign(warnings_.begin(), warnings_.end());
  }

 private:
  bool seize(pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, nullptr, kTraceOptions) != 0) return false;
    adopt(tid, false);
    return true;
  }

  // A thread that is not yet seized may start others, so look until there is nothing new.
  void seize_all_under(pid_t pid) {
    for (bool found = true; found;) {
      found = false;
      for (const pid_t tid : threads_under(pid)) found |= !threads_.contains(tid) && seize(tid);
    }
  }

  Thread& adopt(pid_t tid, bool is_new) {
    const TaskStatus status = read_status(tid).value_or(TaskStatus{.pid = tid});
    const auto leader = threads_.find(status.pid);
    auto guard =
        leader != threads_.end() ? leader->second.guard : std::make_shared<StopGuard>(status.pid);
    Thread& thread = threads_[tid] = {.pid = status.pid, .guard = std::move(guard)};
    if (status.state == 'T' || (status.state == 't' && !is_new)) set_job_stopped(thread, true);
    if (is_started_) {
      traces_.note_thread(tid, status, is_new);
      start_clock(tid, thread);
    }
    return thread;
  }

  void start_clock(pid_t tid, Thread& thread) {
    thread.clock = {};
    if (is_leaving_) return;
    thread.clock = StopClock(tid, pace_.first_interval(), *thread.guard);
    if (!thread.clock && errno != ESRCH) {
      warnings_.insert("some threads were not recorded: " + explain_refusal(errno));
    }
  }

  static void set_job_stopped(Thread& thread, bool is_stopped) {
    if (std::exchange(thread.is_job_stopped, is_stopped) != is_stopped) {
      thread.guard->arm(!is_stopped);
    }
  }

  // Collects them all first: waitpid() favours some threads, which could starve the rest.
  void handle_stops() {
    int status = 0;
    for (pid_t tid = 0; (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
      stops_.emplace_back(tid, status);
    }
    stopped_at_ = now();
    while (!stops_.empty()) {
      const auto [tid, its_status] = stops_.front();
      stops_.pop_front();
      WIFSTOPPED(its_status) ? handle_stop(tid, its_status) : forget(tid);
      if (!is_leaving_) traces_.write_trace(pace_.period());
    }
  }

  void forget(pid_t tid) {
    threads_.erase(tid);
    traces_.note_process_end(tid);  // a process's first thread is the last to be reported
  }

  void handle_stop(pid_t tid, int status) {
    const auto known = threads_.find(tid);
    Thread& thread = known != threads_.end() ? known->second : adopt(tid, true);
    const int event = status >> 16;
    const int signal = WSTOPSIG(status);
    set_job_stopped(thread, event == PTRACE_EVENT_STOP && signal != SIGTRAP);

    if (thread.is_job_stopped) {
      ptrace(PTRACE_LISTEN, tid, nullptr, nullptr);
    } else if (event == PTRACE_EVENT_EXEC) {
      handle_exec(tid, thread);
    } else if (signal == kSystemCallStop) {
      take_trace(tid, thread);
    } else if (event == 0 && signal == SIGSTOP && is_tick(tid)) {
      handle_tick(tid, thread);
    } else {
      if (event == 0 || event == PTRACE_EVENT_STOP) StoppedThread(tid).hide_interruption();
      resume(tid, thread, event == 0 ? signal : 0);
    }
  }

  static bool is_tick(pid_t tid) {
    siginfo_t info{};
    return ptrace(PTRACE_GETSIGINFO, tid, nullptr, &info) == 0 && StopClock::sent(info);
  }

  static void resume(pid_t tid, const Thread& thread, int signal = 0) {
    ptrace(thread.branches_owed != 0 ? PTRACE_SYSCALL : PTRACE_CONT, tid, nullptr, signal);
  }

  void handle_exec(pid_t pid, Thread& thread) {
    // Whichever thread called exec now has the process's id.
    unsigned long former = 0;
    ptrace(PTRACE_GETEVENTMSG, pid, nullptr, &former);
    if (static_cast<pid_t>(former) != pid) threads_.erase(static_cast<pid_t>(former));

    is_started_ = true;
    thread.branches_owed = 0;
    traces_.note_exec(pid, read_status(pid).value_or(TaskStatus{}));
    start_clock(pid, thread);
    resume(pid, thread);
  }

  void handle_tick(pid_t tid, Thread& thread) {
    pace_.count_sample();
    thread.clock.restart(pace_.next_interval());
    thread.branches_owed = std::min(thread.branches_owed, trace_length_) + trace_length_;
    take_trace(tid, thread);
  }

  void take_trace(pid_t tid, Thread& thread) {
    StoppedThread stopped(tid);
    stopped.hide_interruption();
    if (is_leaving_) thread.branches_owed = 0;
    if (thread.branches_owed == 0 || !stopped.goes_straight_on()) return resume(tid, thread);

    // Nothing may keep the thread stopped, not even a failure.
    const uint64_t length = std::exchange(thread.branches_owed, 0);
    const absl::Cleanup resume_thread = [&] { resume(tid, thread); };
    const TraceTaker::Taken taken = traces_.take(thread.pid, stopped, length);
    if (taken.reached_system_call) {
      const uint64_t spent = std::max<uint64_t>(taken.branches, trace_length_ / kMostPartsOfTrace);
      thread.branches_owed = length - std::min(length, std::max<uint64_t>(spent, 1));
    }
    pace_.count_stop(now() - stopped_at_, taken.branches);
  }

  // When this process ends, the kernel detaches every thread without disturbing it. All that must
  // not be left behind is a clock's signal.
  void let_go() {
    if (std::exchange(is_leaving_, true)) return;
    for (auto& [tid, thread] : threads_) thread.clock = {};
    for (bool is_pending = true; is_pending;) {
      is_pending = std::ranges::any_of(threads_, [](const auto& entry) {
        const std::optional<TaskStatus> status = read_status(entry.first);
        return !entry.second.is_job_stopped && status && !status->is_dead() &&
               (status->pending_signals >> (SIGSTOP - 1) & 1) != 0;
      });
      handle_stops();
      if (is_pending) poll(nullptr, 0, 1);
    }
  }

  uint64_t trace_length_;
  Pace pace_;
  TraceTaker traces_;
  support::Descriptor children_ = watch_children();
  absl::node_hash_map<pid_t, Thread> threads_;
  std::deque<std::pair<pid_t, int>> stops_;
  uint64_t stopped_at_ = 0;
  bool is_started_;  // until its first exec, our own child is still temper
  bool is_leaving_ = false;
  std::set<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Sampler> make_lookahead_sampler(Subject subject, const Options& options,
                                                support::OutputFile& output) {
  return std::make_unique<Tracer>(subject, options, output);
}

}  // namespace temper::record
