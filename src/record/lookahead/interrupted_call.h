#pragma once

// A signal wakes a traced thread even when it is ignored, and so do the tracer's own requests. The
// kernel then repeats most system calls unnoticed. The rest would fail with EINTR, as epoll_wait
// does when a child exits, or stop half way, as a long write to a pipe does.

#include <optional>

#include "record/lookahead/stopped_thread.h"

namespace temper::record {

// Makes one thread go on with such a call.
class InterruptedCall {
 public:
  // For a stop whose cause an untraced thread would not have noticed. `signal` may be 0.
  // A tracer that is about to leave cannot alter the call, and so only prevents EINTR.
  void resume(StoppedThread& thread, int signal, bool may_alter);

  // While true, the call runs with altered arguments: the thread must be traced through system
  // calls, and restore() called at any stop but the call's own entry.
  bool is_altered() const { return original_.has_value(); }
  void restore(StoppedThread& thread, bool has_returned);

 private:
  std::optional<user_regs_struct> original_;
  uint64_t deadline_ = 0;
};

}  // namespace temper::record
