#pragma once

#include <string>
#include <vector>

#include "record/channel.h"

namespace temper::record {

// A child that waits to execute a command, so that a sampler can attach first.
class HeldCommand {
 public:
  // The command gets no descriptor of the file behind `output`. If that is standard output, it
  // prints to standard error instead.
  HeldCommand(const std::vector<std::string>& words, int output);
  HeldCommand(const HeldCommand&) = delete;
  HeldCommand& operator=(const HeldCommand&) = delete;
  ~HeldCommand();

  pid_t pid() const { return pid_; }
  // Lets it go, and returns its wait status. Fails if it cannot be executed.
  int run();

 private:
  HeldCommand(const std::vector<std::string>& words, int output, std::pair<Channel, Channel> ends);

  std::string program_;
  Channel channel_;
  pid_t pid_ = 0;
};

}  // namespace temper::record
