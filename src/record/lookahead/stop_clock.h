#pragma once

// A thread is stopped for a sample by its own CPU clock, which sends it SIGSTOP. No mask or handler
// can hide that signal, and as the clock fires only in user mode, it interrupts no system call. The
// tracer then discards the signal; but a tracer killed at that moment would leave the process
// stopped. A StopGuard closes that hole.

#include <array>
#include <cstdint>

#include "support/descriptor.h"

namespace temper::record {

// Has the kernel send a process SIGCONT if this one dies while the guard lives. It is a pipe set to
// signal when either end closes. The kernel releases a dead process's files from the highest
// descriptor down, and only then detaches its tracees. So clocks with higher descriptors are gone
// by the time SIGCONT cancels their last signal, and the process never stops at all.
class StopGuard {
 public:
  explicit StopGuard(pid_t pid);
  StopGuard(const StopGuard&) = delete;
  StopGuard& operator=(const StopGuard&) = delete;
  ~StopGuard() { arm(false); }

  // A process that someone has stopped on purpose should stay so.
  void arm(bool is_armed);
  // Negative if there were no descriptors to be had.
  int highest_descriptor() const;

 private:
  pid_t pid_;
  std::array<support::Descriptor, 2> ends_;
};

class StopClock {
 public:
  StopClock() = default;
  // Sets errno if the result is false.
  StopClock(pid_t tid, uint64_t interval, const StopGuard& guard);

  explicit operator bool() const { return static_cast<bool>(event_); }
  void restart(uint64_t interval) const;

  // Whether the SIGSTOP that a thread is about to get came from a clock, and not from a person.
  static bool has_stopped(pid_t tid);
  // Whether a SIGSTOP is still on its way to a thread.
  static bool may_stop(pid_t tid);

 private:
  support::Descriptor event_;
};

}  // namespace temper::record
