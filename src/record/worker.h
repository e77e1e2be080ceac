#pragma once

#include "record/channel.h"
#include "record/sampler.h"

namespace temper::record {

// The child process that does the recording. It has a session of its own, so that the terminal does
// not stop it, and it lets go of the subject in good order however its parent ends.
class Worker {
 public:
  // Returns once the worker has attached; fails if it could not.
  Worker(Subject subject, const Options& options, support::OutputFile& output);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // True only after a failure, which finish() reports. A signal cuts the wait short.
  bool has_ended_within(double seconds) const;
  Outcome finish();

 private:
  Worker(Subject subject, const Options& options, support::OutputFile& output,
         std::pair<Channel, Channel> ends);
  Outcome receive();

  Channel channel_;
  pid_t pid_ = 0;
};

}  // namespace temper::record
