#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include "emulate/emulator.h"

namespace temper::record {

// A thread in a ptrace stop. It may be killed at any moment, and then every request does nothing.
class StoppedThread {
 public:
  explicit StoppedThread(pid_t tid);

  pid_t tid() const { return tid_; }
  bool is_64_bit() const;
  bool is_entering_system_call() const;
  // Whether it will go on from its instruction pointer, rather than repeat a system call.
  bool goes_straight_on() const;
  const user_regs_struct& general() const { return general_; }
  bool read_registers(emulate::Registers& into) const;

  // A signal wakes a traced thread even when it is ignored, and so do the tracer's own requests.
  // Most system calls then start again unnoticed. This makes the rest do so too, unless a handler
  // runs, in place of failing with EINTR.
  void hide_interruption();
  void set_general(const user_regs_struct& general);

 private:
  int64_t system_call() const { return static_cast<int64_t>(general_.orig_rax); }
  int64_t result() const { return static_cast<int64_t>(general_.rax); }

  pid_t tid_;
  user_regs_struct general_{};
};

}  // namespace temper::record
