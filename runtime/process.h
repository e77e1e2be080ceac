#pragma once

#include "runtime/system.h"

namespace temper::runtime {

// Cleared in the child of a fork, which is how the child finds out.
struct Process {
  // Code that runs on this stack can count right away. Empty until the process has its file.
  uintptr_t stack_low;
  uintptr_t stack_high;
  uint32_t lock;
};

// Inherited by the child.
struct Settings {
  bool is_known;
  bool has_threads;
  bool has_complained;
  uintptr_t main_stack_low;
  uintptr_t main_stack_high;
  Text folder;
  // Scratch space, under the lock: a thread's stack may be small.
  Text path;
  Text other_path;
};
static_assert(kPageSize + sizeof(Settings) <= kPredictorsOffset);

inline Process& process() { return *start_of<Process>(temper_config.data); }
inline Settings& settings() {
  return *reinterpret_cast<Settings*>(start_of(temper_config.data) + kPageSize);
}
inline char* shared_memory() { return start_of(temper_config.data) + kSharedOffset; }

// Gives the process a counts file if it has none, and makes counting atomic if `stack` is not the
// main thread's.
[[gnu::no_caller_saved_registers]] void prepare_to_count(uintptr_t stack);

// Maps a new file in Settings::folder over the shared memory. Returns minus the error, if any.
long open_counts_file();

}  // namespace temper::runtime
