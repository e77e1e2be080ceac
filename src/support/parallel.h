#pragma once

#include <absl/functional/function_ref.h>

#include <cstddef>
#include <type_traits>
#include <vector>

namespace temper::support {

void set_thread_count(unsigned count);
unsigned thread_count();

// Calls body(0) to body(count - 1) in any order. If some throw, the exception of the lowest index
// is rethrown, so that errors do not depend on the number of threads.
void parallel_for(size_t count, absl::FunctionRef<void(size_t)> body);

template <class Make>
auto parallel_map(size_t count, const Make& make) {
  using Result = std::invoke_result_t<Make, size_t>;
  static_assert(!std::is_same_v<Result, bool>, "vector<bool> cannot be filled in parallel");
  std::vector<Result> results(count);
  parallel_for(count, [&](size_t index) { results[index] = make(index); });
  return results;
}

}  // namespace temper::support
