// Look-ahead mode: traces every thread under the subject, takes a trace whenever a thread's clock
// stops it, and passes everything else through as if nobody were watching.

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <deque>
#include <set>

#include "record/lookahead/pace.h"
#include "record/lookahead/trace_taker.h"
#include "record/lookahead/tracees.h"
#include "record/lookahead/untraceable.h"
#include "record/perf_events.h"
#include "record/sampler.h"
#include "support/error.h"

namespace temper::record {
namespace {

constexpr uint64_t kTraceOptions = PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK |
                                   PTRACE_O_TRACEEXEC | PTRACE_O_TRACESYSGOOD;
constexpr int kSystemCallStop = SIGTRAP | 0x80;
// Following a trace through a system call costs two more stops, so a part uses up at least this
// many of the trace's branches, and at least this share of them.
constexpr uint64_t kShortestPart = 256;
constexpr uint64_t kMostParts = 32;
constexpr uint64_t kSecond = 1'000'000'000;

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
      : subject_(subject),
        trace_length_(options.trace_length),
        pace_(options, subject.is_running),
        traces_(options, pace_.period(), output),
        tracees_(pace_.spares_server()),
        is_started_(subject.is_running) {
    // A process lives on when its first thread ends, and that thread cannot be traced.
    if (is_alive(subject.pid) && !seize(subject.pid)) fail_to_trace(subject.pid, errno);
  }

  ~Tracer() override { let_go(); }

  void run(int stop, Outcome& outcome) override {
    if (subject_.is_running) seize_all_under(subject_.pid);
    std::array<pollfd, 2> waits = {{{stop, POLLIN}, {children_.get(), POLLIN}}};
    while (waits[0].revents == 0) {
      const uint64_t wait = tracees_.tend_clocks(pace_);
      const timespec timeout{static_cast<time_t>(wait / kSecond),
                             static_cast<long>(wait % kSecond)};
      ppoll(waits.data(), waits.size(), &timeout, nullptr);
      signalfd_siginfo ignored;
      std::ignore = read(children_.get(), &ignored, sizeof ignored);
      handle_stops();
    }
    let_go();
    outcome.warnings.assign(warnings_.begin(), warnings_.end());
    if (!tracees_.why_unclocked().empty()) {
      outcome.warnings.push_back("some threads were not recorded: " + tracees_.why_unclocked());
    }
    if (!tracees_.why_wall_clock().empty()) {
      outcome.warnings.push_back("sampled by the wall clock, which is less even, because " +
                                 tracees_.why_wall_clock());
    }
    traces_.finish(outcome);
  }

 private:
  bool seize(pid_t tid) {
    if (ptrace(PTRACE_SEIZE, tid, nullptr, kTraceOptions) != 0) return false;
    adopt(tid, false);
    return true;
  }

  // A thread that is not yet seized may start others, so look until there is nothing new.
  void seize_all_under(pid_t pid) {
    ProcessTree tree;
    for (bool found = true; found;) {
      found = false;
      for (const pid_t tid : tree.threads_under(pid)) {
        found |= tracees_.find(tid) == nullptr && seize(tid);
        handle_stops();
      }
    }
  }

  Tracee& adopt(pid_t tid, bool is_new) {
    const TaskStatus status = read_status(tid).value_or(TaskStatus{.pid = tid});
    Tracee& thread = tracees_.add(tid, status.pid);
    if (!is_started_) return thread;
    const Tracee* creator = tracees_.find(tid == status.pid ? status.parent : status.pid);
    thread.checks_leaks =
        creator != nullptr && is_new ? creator->checks_leaks : leak_checkers_.includes(tid);
    traces_.note_thread(tid, status, is_new);
    tracees_.start_clock(thread, pace_.first_interval());
    // From here on, its system calls have to be watched.
    if (thread.checks_leaks && !is_new) thread.interrupt();
    return thread;
  }

  // Collects them all first: waitpid() favours some threads, which could starve the rest.
  void handle_stops() {
    int status = 0;
    for (pid_t tid = 0; (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;) {
      stops_.emplace_back(tid, status);
    }
    stopped_at_ = own_cpu_time();
    while (!stops_.empty()) {
      const auto [tid, its_status] = stops_.front();
      if (WIFSTOPPED(its_status)) {
        Tracee* known = tracees_.find(tid);
        handle_stop(known != nullptr ? *known : adopt(tid, true), its_status);
      } else {
        tracees_.remove(tid);
        traces_.note_process_end(tid);  // a process's first thread is the last to be reported
      }
      stops_.pop_front();  // only now, so that after a failure let_go() still sees to it
      if (!tracees_.is_leaving()) traces_.write_trace(pace_.period());
    }
  }

  void handle_stop(Tracee& thread, int status) {
    const int event = status >> 16;
    const int signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_EXEC) return handle_exec(thread);

    StoppedThread stopped(thread.tid);
    const bool is_system_call = signal == kSystemCallStop;
    if (thread.call.is_altered() && !(is_system_call && stopped.is_entering_system_call())) {
      thread.call.restore(stopped, is_system_call);
    }
    const bool was_interrupted = !is_system_call && std::exchange(thread.is_interrupted, false);
    thread.set_job_stopped(event == PTRACE_EVENT_STOP && signal != SIGTRAP);

    if (thread.is_job_stopped) {
      ptrace(PTRACE_LISTEN, thread.tid, nullptr, nullptr);
    } else if (is_system_call) {
      handle_system_call(thread, stopped);
    } else if (event == PTRACE_EVENT_STOP) {
      was_interrupted&& thread.wall_clock.has_run_enough(thread.tid) ? handle_tick(thread, stopped)
                                                                     : pass_on(thread, stopped, 0);
    } else if (event != 0) {
      tracees_.resume(thread);  // it has started a thread or process, which reports by itself
    } else if (signal == SIGSTOP && StopClock::has_stopped(thread.tid)) {
      handle_tick(thread, stopped);
    } else {
      pass_on(thread, stopped, signal);
    }
  }

  void pass_on(Tracee& thread, StoppedThread& stopped, int signal) {
    thread.call.resume(stopped, signal, !thread.is_released && !tracees_.is_leaving());
    tracees_.resume(thread, signal);
  }

  void handle_exec(Tracee& thread) {
    // Whichever thread called exec now has the process's id.
    unsigned long former = thread.tid;
    ptrace(PTRACE_GETEVENTMSG, thread.tid, nullptr, &former);
    if (static_cast<pid_t>(former) != thread.tid) tracees_.remove(static_cast<pid_t>(former));

    is_started_ = true;
    thread.call = {};
    thread.is_interrupted = false;
    const TaskStatus status = read_status(thread.tid).value_or(TaskStatus{});
    traces_.note_exec(thread.pid, status);
    if (lost_privilege(status)) return restore_privilege(thread, status);
    thread.checks_leaks = leak_checkers_.includes(thread.pid);
    tracees_.start_clock(thread, pace_.first_interval());
    tracees_.resume(thread);
  }

  void restore_privilege(Tracee& thread, const TaskStatus& status) {
    StoppedThread stopped(thread.tid);
    const char* why = arrange_second_exec(stopped)
                          ? "so that it could keep its privileges"
                          : "and ran without any set-uid privilege, as temper may not read it";
    warnings_.insert(fmt::format("{} was not recorded, {}; record as root", status.name, why));
    tracees_.release_process(thread);
  }

  void handle_system_call(Tracee& thread, StoppedThread& stopped) {
    if (stopped.is_entering_system_call()) {
      if (thread.checks_leaks && LeakCheckers::is_starting_check(stopped)) {
        return tracees_.release_process(thread);
      }
      if (thread.is_interrupted) thread.interrupt();  // any stop uses up a request for one
    } else if (thread.is_interrupted) {
      // The call that our request woke can only be resumed from the stop that it asked for.
      thread.interrupt();
      ptrace(PTRACE_CONT, thread.tid, nullptr, nullptr);
      return;
    } else if (thread.branches_owed != 0 && stopped.goes_straight_on()) {
      take_trace(thread, stopped);
    }
    tracees_.resume(thread);
  }

  void handle_tick(Tracee& thread, StoppedThread& stopped) {
    if (stopped.system_call() >= 0 || thread.is_released || tracees_.is_leaving()) {
      return pass_on(thread, stopped, 0);
    }
    const uint64_t owed = std::min(thread.branches_owed, trace_length_) + trace_length_;
    pace_.count_sample();
    tracees_.restart_clock(thread, pace_.next_interval());
    thread.branches_owed = owed;
    thread.sample_cost = 0;
    take_trace(thread, stopped);
    tracees_.resume(thread);
  }

  void take_trace(Tracee& thread, const StoppedThread& stopped) {
    const uint64_t length = std::exchange(thread.branches_owed, 0);
    const TraceTaker::Taken taken =
        traces_.take(thread.pid, stopped, length, pace_.time_left(thread.sample_cost));
    thread.sample_cost += pace_.count_stop(own_cpu_time() - stopped_at_, taken.branches);
    if (taken.reached_system_call && pace_.time_left(thread.sample_cost) != 0) {
      const uint64_t used = std::max({taken.branches, kShortestPart, trace_length_ / kMostParts});
      thread.branches_owed = length - std::min(length, used);
    }
  }

  void let_go() {
    if (tracees_.is_leaving()) return;
    tracees_.prepare_to_leave();
    for (bool is_safe = false; !is_safe;) {
      is_safe = tracees_.can_leave();
      handle_stops();
      if (!is_safe) poll(nullptr, 0, 1);
    }
  }

  Subject subject_;
  uint64_t trace_length_;
  Pace pace_;
  TraceTaker traces_;
  LeakCheckers leak_checkers_;
  Tracees tracees_;
  support::Descriptor children_ = watch_children();
  std::deque<std::pair<pid_t, int>> stops_;
  uint64_t stopped_at_ = 0;
  bool is_started_;  // until its first exec, our own child is still temper
  std::set<std::string> warnings_;
};

}  // namespace

std::unique_ptr<Sampler> make_lookahead_sampler(Subject subject, const Options& options,
                                                support::OutputFile& output) {
  return std::make_unique<Tracer>(subject, options, output);
}

}  // namespace temper::record
