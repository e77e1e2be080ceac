#include "emulate/emulator.h"

#include <cpuid.h>
#include <sys/mman.h>

#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <cstring>

#include "emulate/assist.h"
#include "emulate/linker.h"
#include "emulate/vector_registers.h"
#include "support/error.h"

namespace temper::emulate {
namespace {

// Arithmetic and direction. Single-stepping and alignment checks must not carry over to temper.
constexpr uint64_t kEmulatedFlags = 0xcd5;

// A division by zero or a misaligned operand faults in translated code as it would in the thread.
sigjmp_buf fault_exit;
volatile sig_atomic_t in_translated_code = 0;

void on_fault(int signal) {
  if (in_translated_code != 0) {
    in_translated_code = 0;
    siglongjmp(fault_exit, 1);
  }
  std::signal(signal, SIG_DFL);
}

void catch_faults() {
  // Translated code may have the thread's stack pointer loaded.
  static std::array<uint8_t, 128 << 10> handler_stack;
  const stack_t stack{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  sigaltstack(&stack, nullptr);

  struct sigaction action{};
  action.sa_handler = on_fault;
  action.sa_flags = SA_ONSTACK | SA_NODEFER;
  sigset_t faults;
  sigemptyset(&faults);
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) {
    sigaction(signal, &action, nullptr);
    sigaddset(&faults, signal);
  }
  sigprocmask(SIG_UNBLOCK, &faults, nullptr);
}

bool has_xsave() {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_OSXSAVE) != 0;
}

Pages<Machine> make_machine() {
  if (!has_xsave()) support::fail("this processor lacks XSAVE, which the emulator needs");
  Pages<Machine> machine = make_pages<Machine>();
  if (mprotect(&machine->code, sizeof machine->code, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    support::fail("cannot make memory executable for the emulator: {}; allow temper 'execmem'",
                  std::strerror(errno));
  }
  return machine;
}

}  // namespace

class Emulator::Engine {
 public:
  Engine() { catch_faults(); }

  Ending run(Process& process, const Registers& registers, size_t limit, std::vector<Branch>& trace,
             Deadline deadline) {
    memory_.reset(process);
    linker_.begin_trace(process);
    load(registers);
    for (uint64_t address = registers.ip; limit > 0; address = trace.back().to) {
      const size_t part = std::min(limit, kLogSize);
      machine_->branches_left = part;
      resume_at(linker_.block_at(address));
      const Ending ending = run_catching_faults(deadline);
      read_log(part, trace);
      if (ending != Ending::Complete) return ending;
      limit -= part;
    }
    return Ending::Complete;
  }

  void forget_code() { linker_.forget_code(); }

 private:
  void load(const Registers& registers) {
    machine_->registers = registers;
    machine_->registers.flags &= kEmulatedFlags;
    VectorRegisters(machine_->registers).drop_other_state();
  }

  void resume_at(const uint8_t* block) {
    machine_->resume_stack = machine_->empty_stack() - 1;
    *machine_->resume_stack = reinterpret_cast<uint64_t>(block);
  }

  Ending run_catching_faults(Deadline deadline) {
    if (sigsetjmp(fault_exit, 0) != 0) return Ending::Fault;
    while (true) {
      in_translated_code = 1;
      linker_.routines().enter();
      in_translated_code = 0;
      if (machine_->request.need == Need::End) return machine_->request.ending;
      if (deadline != Deadline::max() && Deadline::clock::now() > deadline)
        return Ending::OutOfTime;
      if (!serve(machine_->request)) return Ending::Fault;
    }
  }

  bool serve(Request request) {
    Machine& machine = *machine_;
    if (request.need == Need::Memory) {
      const uint8_t* copy = memory_.locate(machine[request.gpr], request.size);
      machine[request.gpr] = reinterpret_cast<uint64_t>(copy);
      return copy != nullptr;
    }
    if (request.need == Need::Lookup) {
      resume_at(linker_.look_up(machine.target));
      return true;
    }
    auto* after_call = reinterpret_cast<uint8_t*>(*machine.resume_stack);
    if (request.need == Need::Link) {
      resume_at(linker_.link(after_call));
      return true;
    }
    resume_at(after_call + sizeof(Operation));
    return assist(support::load<Operation>(after_call), machine, memory_);
  }

  void read_log(size_t limit, std::vector<Branch>& trace) const {
    for (size_t index = limit; index > machine_->branches_left; --index) {
      Branch branch = linker_.site(machine_->logged_sites[index]);
      if (branch.to == Translator::kIndirect) branch.to = machine_->logged_targets[index];
      trace.push_back(branch);
    }
  }

  Pages<Machine> machine_ = make_machine();
  ShadowMemory memory_{machine_->pages};
  Linker linker_{*machine_, memory_};
};

Emulator::Emulator() : engine_(std::make_unique<Engine>()) {}
Emulator::~Emulator() = default;

Ending Emulator::run(Process& process, const Registers& registers, size_t limit,
                     std::vector<Branch>& trace, Deadline deadline) {
  return engine_->run(process, registers, limit, trace, deadline);
}

void Emulator::forget_code() { engine_->forget_code(); }

}  // namespace temper::emulate
