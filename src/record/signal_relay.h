#pragma once

#include <sys/types.h>

#include <csignal>
#include <utility>
#include <vector>

namespace temper::record {

// While it lives, signals that would end this process go to another instead. One at a time.
class SignalRelay {
 public:
  static constexpr pid_t kNobody = 0;

  explicit SignalRelay(pid_t receiver);
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay();

  bool was_signalled() const;

 private:
  std::vector<std::pair<int, struct sigaction>> replaced_;
};

}  // namespace temper::record
