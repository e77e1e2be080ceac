#include "record/channel.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace temper::record {

std::pair<Channel, Channel> Channel::make_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    support::fail("cannot create a socket: {}; raise 'ulimit -n'", std::strerror(errno));
  }
  return {Channel(ends[0]), Channel(ends[1])};
}

void Channel::send(support::Bytes message) const {
  TEMP_FAILURE_RETRY(::send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL));
}

size_t Channel::receive_into(std::span<uint8_t> buffer) const {
  ssize_t size = 0;
  // A reset only says that the other end left a message of ours unread; its own are still queued.
  do {
    size = recv(socket_.get(), buffer.data(), buffer.size(), 0);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  return size < 0 ? 0 : size;
}

int wait_for(pid_t child) {
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return status;
}

pid_t fork_or_fail() {
  const pid_t child = fork();
  if (child < 0)
    support::fail("cannot start a process: {}; raise 'ulimit -u'", std::strerror(errno));
  return child;
}

}  // namespace temper::record
