#pragma once

// Runs a stopped x86-64 thread forward without touching it, to learn which branches it will take.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace temper::emulate {

constexpr size_t kPageSize = 4096;

struct Registers {
  std::array<uint64_t, 16> general{};  // in the order of isa::x86::Gpr
  uint64_t ip = 0;
  uint64_t flags = 0;
  uint64_t fs_base = 0;
  uint64_t gs_base = 0;
  // x87, SSE, AVX and AVX-512 state, in the standard layout of xsave.
  alignas(64) std::array<uint8_t, 2688> extended{};
};

enum class CodeKind : uint8_t {
  None,
  Fixed,     // stays the same until forget_code()
  Changing,  // may differ from one trace to the next, as a JIT compiler's output does
};

// The stopped thread's address space.
class Process {
 public:
  virtual ~Process() = default;
  virtual bool read_page(uint64_t address, uint8_t* into) = 0;
  virtual CodeKind code_at(uint64_t address) = 0;
};

struct Branch {
  uint64_t from = 0;
  uint64_t to = 0;
};

enum class Ending : uint8_t {
  Complete,
  SystemCall,
  Unsupported,  // an instruction whose result cannot be foreseen
  Fault,        // the thread is about to get a signal, or to use memory that we cannot copy
  OutOfTime,
};

using Deadline = std::chrono::steady_clock::time_point;

// Keeps the code it has translated, so use one for each program. A process that uses emulators
// gives them its SIGSEGV, SIGBUS, SIGFPE and SIGILL handlers, and must run them on one thread, with
// no other handler able to interrupt it.
class Emulator {
 public:
  // Fails if this machine cannot emulate.
  Emulator();
  ~Emulator();

  // Appends the next taken branches to `trace`, oldest first, `limit` of them at most. The
  // deadline is checked before each slow step, such as translating a block or copying a page.
  Ending run(Process& process, const Registers& registers, size_t limit, std::vector<Branch>& trace,
             Deadline deadline = Deadline::max());
  void forget_code();

 private:
  class Engine;
  std::unique_ptr<Engine> engine_;
};

}  // namespace temper::emulate
