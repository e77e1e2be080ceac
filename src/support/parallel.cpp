#include "support/parallel.h"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace temper::support {
namespace {

unsigned requested_threads = 0;

// TBB takes milliseconds to start, so small jobs never touch it.
void start_scheduler() {
  static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism,
                                         thread_count());
}

}  // namespace

void set_thread_count(unsigned count) { requested_threads = count; }

unsigned thread_count() {
  if (requested_threads != 0) return requested_threads;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

void parallel_for(size_t count, absl::FunctionRef<void(size_t)> body) {
  if (count < 2 || thread_count() == 1) {
    for (size_t index = 0; index < count; ++index) body(index);
    return;
  }
  start_scheduler();
  std::mutex mutex;
  std::atomic<size_t> first_failed = count;
  std::exception_ptr failure;
  tbb::parallel_for(size_t{0}, count, [&](size_t index) {
    if (index > first_failed.load(std::memory_order_relaxed)) return;
    try {
      body(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (index > first_failed) return;
      first_failed = index;
      failure = std::current_exception();
    }
  });
  if (failure) std::rethrow_exception(failure);
}

}  // namespace temper::support
