// There are no hooks to say that the program has started, forked or made a thread: the counted code
// may be a library in a host that knows nothing of it. So the code checks as it is entered, and
// comes here when its stack is not the one expected.

#include "runtime/process.h"

#include <elf.h>
#include <errno.h>  // NOLINT(modernize-deprecated-headers)
#include <fcntl.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers)
#include <sys/mman.h>
#include <sys/resource.h>

namespace temper::runtime {
namespace {

constexpr uint64_t kLargestStack = 1 << 30;
constexpr uint8_t kLockPrefix = 0xf0;

void add_cause(Text& line, long error) {
  if (error == -EACCES || error == -EPERM) {
    line.add("permission denied");
  } else if (error == -ENOENT) {
    line.add("no such folder");
  } else if (error == -ENOTDIR) {
    line.add("not a folder");
  } else if (error == -EROFS) {
    line.add("read-only file system");
  } else if (error == -ENOSPC || error == -EDQUOT || error == -EFBIG) {
    line.add("no room");
  } else {
    line.add("error ").add_number(-error);
  }
}

void complain(const char* what, const char* name, long error, const char* advice) {
  if (settings().has_complained) return;
  settings().has_complained = true;
  Text& line = settings().path.clear().add("temper: ").add(what);
  for (; *name != '\0'; ++name) line.add(static_cast<uint8_t>(*name) < ' ' ? '?' : *name);
  add_cause(line.add(" ("), error);
  line.add("); ").add(advice).add('\n');
  system_call(__NR_write, 2, line.data, line.size);
}

template <class Item, class Visit>
void for_each_item_in(const char* path, const Visit& visit) {
  const long file = system_call(__NR_open, path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return;
  const char* buffer = settings().path.data;
  for (long size = 0; (size = system_call(__NR_read, file, buffer, kPageSize)) > 0;) {
    for (uint64_t at = 0; at + sizeof(Item) <= static_cast<uint64_t>(size); at += sizeof(Item)) {
      Item item;
      __builtin_memcpy(&item, buffer + at, sizeof item);
      visit(item);
    }
  }
  system_call(__NR_close, file);
}

void read_folder_variable(Text& value) {
  const char* const name = "TEMPER_COUNTS=";
  const char* expected = name;  // null once the variable being read is another
  for_each_item_in<char>("/proc/self/environ", [&](char letter) {
    if (letter == '\0') {
      expected = value.size == 0 ? name : nullptr;
    } else if (expected != nullptr && *expected == '\0') {
      value.add(letter);
    } else if (expected != nullptr) {
      expected = *expected == letter ? expected + 1 : nullptr;
    }
  });
}

void learn_settings(Settings& known) {
  bool is_privileged = true;
  for_each_item_in<Elf64_auxv_t>("/proc/self/auxv", [&](const Elf64_auxv_t& entry) {
    if (entry.a_type == AT_SECURE) is_privileged = entry.a_un.a_val != 0;
    // The kernel puts these bytes just above the main thread's first frame.
    if (entry.a_type == AT_RANDOM) known.main_stack_high = entry.a_un.a_val;
  });
  rlimit stack{};
  system_call(__NR_getrlimit, RLIMIT_STACK, &stack);
  known.main_stack_low =
      known.main_stack_high - (stack.rlim_cur < kLargestStack ? stack.rlim_cur : kLargestStack);

  Text& chosen = known.other_path.clear();
  if (!is_privileged) read_folder_variable(chosen);
  if (chosen.size == 0) chosen.add(start_of(temper_config.default_folder));
  // A child may have changed folder by the time that it needs a file.
  if (chosen.data[0] != '/' && system_call(__NR_getcwd, known.path.data, kPageSize) > 0) {
    known.folder.add(known.path.data).add('/');
  }
  known.folder.add(chosen.data);

  // If forks cannot be noticed, children share the file, and count as threads do.
  if (system_call(__NR_madvise, &process(), kPageSize, MADV_WIPEONFORK) != 0) {
    known.main_stack_high = 0;
  }
  known.is_known = true;
}

// Other threads run on meanwhile. Changing one byte is safe under them, and the last mprotect
// interrupts each, so that no plain increment is still under way when this returns.
void make_increments_atomic() {
  auto* code = start_of<volatile uint8_t>(temper_config.copies);
  const uint64_t size = temper_config.copies.size;
  const long error = system_call(__NR_mprotect, code, size, PROT_READ | PROT_WRITE | PROT_EXEC);
  if (error != 0) {
    return complain("cannot make counting thread-safe", "", error, "counts may be too low");
  }
  const auto* distance = start_of<const uint8_t>(temper_config.lockable);
  const uint8_t* const end = distance + temper_config.lockable.size;
  uint64_t offset = 0;
  for (unsigned shift = 0; distance != end; ++distance) {
    offset += uint64_t{*distance & 0x7fU} << shift;
    shift = *distance < 0x80 ? 0 : shift + 7;
    if (shift == 0) code[offset] = kLockPrefix;
  }
  system_call(__NR_mprotect, code, size, PROT_READ | PROT_EXEC);
}

void claim_counts() {
  const long error = open_counts_file();
  if (error == 0) return;
  complain("cannot write counts to ", settings().folder.data, error,
           "set TEMPER_COUNTS to a writable folder with room");
  system_call(__NR_mmap, shared_memory(), temper_config.data.size - kSharedOffset,
              PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
}

}  // namespace

void prepare_to_count(uintptr_t stack) {
  // A signal handler would come here too, and wait for the lock for ever.
  const uint64_t all_signals = UINT64_MAX;
  uint64_t old_signals = 0;
  system_call(__NR_rt_sigprocmask, SIG_SETMASK, &all_signals, &old_signals, sizeof old_signals);
  Process& self = process();
  while (__atomic_exchange_n(&self.lock, 1, __ATOMIC_ACQUIRE) != 0) system_call(__NR_sched_yield);

  Settings& known = settings();
  if (!known.is_known) learn_settings(known);
  if (self.stack_high == 0) claim_counts();
  if (!known.has_threads && (stack < known.main_stack_low || stack >= known.main_stack_high)) {
    make_increments_atomic();
    known.has_threads = true;
  }
  __atomic_store_n(&self.stack_low, known.has_threads ? 0 : known.main_stack_low, __ATOMIC_RELEASE);
  __atomic_store_n(&self.stack_high, known.has_threads ? UINTPTR_MAX : known.main_stack_high,
                   __ATOMIC_RELEASE);

  __atomic_store_n(&self.lock, 0, __ATOMIC_RELEASE);
  system_call(__NR_rt_sigprocmask, SIG_SETMASK, &old_signals, nullptr, sizeof old_signals);
}

}  // namespace temper::runtime
