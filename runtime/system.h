#pragma once

// The injected code runs before the C library is ready, and in programs that have none.

#include <asm/unistd.h>
#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

#include "runtime/layout.h"

namespace temper::runtime {

// Returns minus the error number on failure.
inline long system_call_with(long number, long a = 0, long b = 0, long c = 0, long d = 0,
                             long e = 0) {
  long result = number;
  asm volatile("mov %4, %%r10; mov %5, %%r8; xor %%r9d, %%r9d; syscall"
               : "+a"(result)
               : "D"(a), "S"(b), "d"(c), "r"(d), "r"(e)
               : "rcx", "r8", "r9", "r10", "r11", "memory", "cc");
  return result;
}

template <class... Arguments>
long system_call(long number, Arguments... arguments) {
  return system_call_with(number, (long)(arguments)...);
}

// Defined in entry.S, at the first byte.
extern "C" [[gnu::visibility("hidden")]] const Config temper_config;

template <class T = char>
T* start_of(const Extent& extent) {
  return reinterpret_cast<T*>(reinterpret_cast<uintptr_t>(&temper_config) + extent.start);
}

// A path or message of bounded length.
struct Text {
  static constexpr uint32_t kCapacity = 4096 + 256;

  char data[kCapacity];
  uint32_t size;

  Text& clear() {
    size = 0;
    data[0] = '\0';
    return *this;
  }
  // What does not fit is dropped, which leaves a path too long for the kernel to accept.
  Text& add(char letter) {
    if (size + 1 < kCapacity) data[size++] = letter;
    data[size] = '\0';
    return *this;
  }
  Text& add(const char* text) {
    while (*text != '\0') add(*text++);
    return *this;
  }
  Text& add_number(uint64_t number) {
    if (number >= 10) add_number(number / 10);
    return add(static_cast<char>('0' + number % 10));
  }
};

}  // namespace temper::runtime
