#pragma once

#include <memory>

#include "record/record.h"

namespace temper::record {

struct Subject {
  pid_t pid = 0;
  // Otherwise it is our own child, held just before it executes the command.
  bool is_running = false;
};

// One way of recording. Making one attaches to the subject, or fails having written nothing.
class Sampler {
 public:
  virtual ~Sampler() = default;
  // Records until `stop` becomes readable, and completes the file.
  virtual void run(int stop, Outcome& outcome) = 0;
};

std::unique_ptr<Sampler> make_lookahead_sampler(Subject subject, const Options& options,
                                                support::OutputFile& output);
// For Mode::Hardware and Mode::Timer, in which the kernel takes the samples.
std::unique_ptr<Sampler> make_kernel_sampler(Mode mode, Subject subject, const Options& options,
                                             support::OutputFile& output);

}  // namespace temper::record
