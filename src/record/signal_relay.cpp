#include "record/signal_relay.h"

#include <unistd.h>

#include <atomic>
#include <cerrno>

namespace temper::record {
namespace {

std::atomic<pid_t> current_receiver;
std::atomic<bool> signalled;

// A terminal signals the whole process group, except that it hangs up on a session's leader alone.
bool receiver_has_it_too(int signal, const siginfo_t& info) {
  if (info.si_code != SI_KERNEL) return info.si_pid == current_receiver;
  const bool for_us_alone = signal == SIGALRM || (signal == SIGHUP && getsid(0) == getpid());
  return !for_us_alone;
}

void relay(int signal, siginfo_t* info, void* /*context*/) {
  const int saved_errno = errno;
  signalled = true;
  if (current_receiver != SignalRelay::kNobody && !receiver_has_it_too(signal, *info)) {
    kill(current_receiver, signal);
  }
  errno = saved_errno;
}

}  // namespace

SignalRelay::SignalRelay(pid_t receiver) {
  current_receiver = receiver;
  signalled = false;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGCHLD}) {
    struct sigaction old{}, action{};
    sigaction(signal, nullptr, &old);
    // What we were told to ignore stays ignored, but for SIGCHLD: that would lose exit statuses.
    if ((old.sa_handler == SIG_IGN) != (signal == SIGCHLD)) continue;
    if (signal != SIGCHLD) {
      action.sa_sigaction = relay;
      action.sa_flags = SA_SIGINFO | SA_RESTART;
    }
    sigaction(signal, &action, nullptr);
    replaced_.emplace_back(signal, old);
  }
}

SignalRelay::~SignalRelay() {
  for (const auto& [signal, action] : replaced_) sigaction(signal, &action, nullptr);
}

bool SignalRelay::was_signalled() const { return signalled; }

}  // namespace temper::record
