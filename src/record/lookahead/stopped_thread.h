#pragma once

#include <sys/ptrace.h>
#include <sys/types.h>
#include <sys/user.h>

#include <optional>

#include "emulate/emulator.h"

namespace temper::record {

// A thread in a ptrace stop. It may be killed at any moment, and then every request does nothing.
class StoppedThread {
 public:
  explicit StoppedThread(pid_t tid);

  pid_t tid() const { return tid_; }
  // Both are false for a thread that has just been killed.
  bool is_32_bit() const;
  bool is_64_bit() const;
  bool is_entering_system_call() const;
  // Whether it will go on from its instruction pointer, rather than repeat a system call.
  bool goes_straight_on() const;
  const user_regs_struct& general() const { return general_; }
  bool read_registers(emulate::Registers& into) const;

  void set_general(const user_regs_struct& general);

  // The call that the thread is entering or leaving, if this is not negative, and its result.
  int64_t system_call() const { return static_cast<int64_t>(general_.orig_rax); }
  int64_t result() const { return static_cast<int64_t>(general_.rax); }

  std::optional<uint64_t> peek(uint64_t address) const;
  // Writes even to code.
  bool poke(uint64_t address, uint64_t word) const;

 private:
  pid_t tid_;
  user_regs_struct general_{};
};

}  // namespace temper::record
