#pragma once

#include <utility>

#include "support/bytes.h"
#include "support/descriptor.h"

namespace temper::record {

// One end of a connection between a process and its child, which keeps messages apart and is closed
// by exec.
class Channel {
 public:
  static std::pair<Channel, Channel> make_pair();

  int descriptor() const { return socket_.get(); }
  void close() { socket_ = {}; }

  // Does nothing if the other end has gone. Safe between fork and exec, as is receive_into().
  void send(support::Bytes message) const;
  // Returns the message's size; 0 if the other end has gone.
  size_t receive_into(std::span<uint8_t> buffer) const;

 private:
  explicit Channel(int socket) : socket_(socket) {}

  support::Descriptor socket_;
};

// Waits for a child to end, and returns its status.
int wait_for(pid_t child);
pid_t fork_or_fail();

}  // namespace temper::record
