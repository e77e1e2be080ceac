#include "record/lookahead/stopped_thread.h"

#include <elf.h>
#include <sys/uio.h>

#include <cerrno>

namespace temper::record {
namespace {

constexpr uint64_t kCodeSegment32 = 0x23;
constexpr uint64_t kCodeSegment64 = 0x33;

// The kernel's own results for a call that is to be repeated, from ERESTARTSYS on.
constexpr int64_t kFirstRestart = 512;
constexpr int64_t kLastRestart = 516;

}  // namespace

StoppedThread::StoppedThread(pid_t tid) : tid_(tid) {
  ptrace(PTRACE_GETREGS, tid, nullptr, &general_);
}

bool StoppedThread::is_32_bit() const { return general_.cs == kCodeSegment32; }
bool StoppedThread::is_64_bit() const { return general_.cs == kCodeSegment64; }

bool StoppedThread::is_entering_system_call() const {
  return system_call() >= 0 && result() == -ENOSYS;
}

bool StoppedThread::goes_straight_on() const {
  const bool repeats = result() <= -kFirstRestart && result() >= -kLastRestart;
  return system_call() < 0 || (!repeats && result() != -EINTR && result() != -ENOSYS);
}

bool StoppedThread::read_registers(emulate::Registers& into) const {
  const user_regs_struct& r = general_;
  into.general = {r.rax, r.rcx, r.rdx, r.rbx, r.rsp, r.rbp, r.rsi, r.rdi,
                  r.r8,  r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15};
  into.ip = r.rip;
  into.flags = r.eflags;
  into.fs_base = r.fs_base;
  into.gs_base = r.gs_base;
  iovec extended{into.extended.data(), into.extended.size()};
  return ptrace(PTRACE_GETREGSET, tid_, NT_X86_XSTATE, &extended) == 0;
}

std::optional<uint64_t> StoppedThread::peek(uint64_t address) const {
  errno = 0;
  const uint64_t word = ptrace(PTRACE_PEEKDATA, tid_, address, nullptr);
  return errno == 0 ? std::optional(word) : std::nullopt;
}

bool StoppedThread::poke(uint64_t address, uint64_t word) const {
  return ptrace(PTRACE_POKEDATA, tid_, address, word) == 0;
}

void StoppedThread::set_general(const user_regs_struct& general) {
  general_ = general;
  ptrace(PTRACE_SETREGS, tid_, nullptr, &general_);
}

}  // namespace temper::record
