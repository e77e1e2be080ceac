#pragma once

// The memory that translated code shares with the C++ around it.

#include <array>
#include <cstdint>
#include <memory>

#include "emulate/emulator.h"
#include "isa/x86/operation.h"

namespace temper::emulate {

using isa::x86::Gpr;

// Why translated code has returned to C++.
enum class Need : uint8_t {
  Memory,  // `gpr` holds an address that is not in the page table, or whose `size` bytes straddle
  Link,    // a direct branch ran for the first time; its target follows the call
  Lookup,  // an indirect branch's target is not in the jump table
  Assist,  // the Operation that follows the call is one for C++ to carry out
  End,
};

struct Request {
  Need need = Need::End;
  Gpr gpr = Gpr::None;
  uint8_t size = 0;
  Ending ending = Ending::Complete;
};

// Keys are negated because x86 can add without changing flags, but cannot subtract or compare.
// A zeroed entry leads to the null page, and so to a fault that ends the trace.
struct TableEntry {
  uint64_t negated_key = 0;
  uint64_t value = 0;
};
using Table = std::array<TableEntry, 1 << 16>;

// Zeroed pages that cost nothing until they are used.
struct Unmap {
  size_t size;
  void operator()(void* start) const;
};
template <class T>
using Pages = std::unique_ptr<T, Unmap>;
void* map_pages(size_t size);
template <class T>
Pages<T> make_pages() {
  return {static_cast<T*>(map_pages(sizeof(T))), {sizeof(T)}};
}

constexpr size_t kLogSize = 4096;

// One mapping, so that code reaches everything else relative to its own address.
struct Machine {
  // Translated code has its own stack. The thread's stack pointer lives in `registers`, and all its
  // other registers in the real ones.
  std::array<uint64_t, 64> stack;
  uint64_t* resume_stack;  // its top word is where translated code goes on
  uint64_t caller_stack;
  Request request;
  uint32_t default_mxcsr;
  uint64_t target;       // of the latest indirect branch
  uint64_t destination;  // that target's translation
  uint64_t branches_left;
  Registers registers;

  Table pages;  // by bits 12 to 27 of an address: its page, and the distance to our copy
  Table jumps;  // by the low 16 bits of an address: itself, and its translation

  // Both are indexed by `branches_left`.
  std::array<uint32_t, kLogSize + 1> logged_sites;
  std::array<uint64_t, kLogSize + 1> logged_targets;

  struct alignas(kPageSize) Code {
    std::array<uint8_t, 16 << 10> routines;
    std::array<uint8_t, 16 << 20> changing;
    std::array<uint8_t, 240 << 20> fixed;
  } code;

  uint64_t& operator[](Gpr gpr) { return registers.general[static_cast<size_t>(gpr)]; }
  uint64_t* empty_stack() { return stack.data() + stack.size(); }
};

}  // namespace temper::emulate
