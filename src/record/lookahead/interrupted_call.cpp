#include "record/lookahead/interrupted_call.h"

#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "record/perf_events.h"
#include "record/procfs.h"

namespace temper::record {
namespace {

// The kernel's ERESTARTNOHAND: repeat the call, or fail with EINTR if a handler runs first.
constexpr int64_t kRestartUnlessHandled = -514;
constexpr uint64_t kMillisecond = 1'000'000;

// These fail with EINTR, having done nothing: see signal(7). Those on sockets, only with a timeout.
constexpr std::array kNeverRestarted = {
    SYS_epoll_wait, SYS_epoll_pwait,  SYS_epoll_pwait2,   SYS_rt_sigtimedwait, SYS_semop,
    SYS_semtimedop, SYS_io_getevents, SYS_io_uring_enter, SYS_accept,          SYS_accept4,
    SYS_connect,    SYS_read,         SYS_readv,          SYS_recvfrom,        SYS_recvmsg,
    SYS_recvmmsg,   SYS_write,        SYS_writev,         SYS_sendto,          SYS_sendmsg,
    SYS_sendmmsg,   SYS_sendfile};

bool has_failed(const StoppedThread& thread) {
  return thread.result() == -EINTR &&
         std::ranges::find(kNeverRestarted, thread.system_call()) != kNeverRestarted.end();
}

// Both take a buffer in rsi and its size in rdx.
bool is_half_done(const StoppedThread& thread) {
  const user_regs_struct& call = thread.general();
  return (call.orig_rax == SYS_write || call.orig_rax == SYS_sendto) && thread.result() > 0 &&
         call.rax < call.rdx;
}

bool is_handled(pid_t tid, int signal) {
  return signal != 0 && has_signal(read_status(tid).value_or(TaskStatus{}).handled_signals, signal);
}

bool has_timeout(const user_regs_struct& call) {
  return (call.orig_rax == SYS_epoll_wait || call.orig_rax == SYS_epoll_pwait) &&
         static_cast<int>(call.r10) > 0;
}

}  // namespace

void InterruptedCall::resume(StoppedThread& thread, int signal, bool may_alter) {
  const uint64_t deadline = std::exchange(deadline_, 0);
  const bool is_partial = may_alter && is_half_done(thread);
  if (!thread.is_64_bit() || !(is_partial || has_failed(thread))) return;
  if (is_handled(thread.tid(), signal)) return;

  user_regs_struct call = thread.general();
  if (is_partial) {
    original_ = call;
    call.rsi += call.rax;
    call.rdx -= call.rax;
  } else if (may_alter && has_timeout(call)) {
    // Nobody knows how long it had waited the first time. After that the clock keeps running.
    original_ = call;
    const uint64_t time = now();
    deadline_ = deadline != 0 ? deadline : time + static_cast<int>(call.r10) * kMillisecond;
    call.r10 = (std::max(deadline_, time) - time + kMillisecond - 1) / kMillisecond;
  }
  call.rax = kRestartUnlessHandled;
  thread.set_general(call);
}

void InterruptedCall::restore(StoppedThread& thread, bool has_returned) {
  user_regs_struct call = *std::exchange(original_, std::nullopt);
  if (has_returned) {
    const auto done = static_cast<int64_t>(call.rax);
    call.rax = done > 0 ? done + std::max<int64_t>(thread.result(), 0) : thread.result();
    if (thread.result() != -EINTR) deadline_ = 0;
  }
  thread.set_general(call);
}

}  // namespace temper::record
