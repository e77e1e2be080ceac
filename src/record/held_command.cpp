#include "record/held_command.h"

#include <sys/prctl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "record/procfs.h"
#include "support/error.h"

namespace temper::record {
namespace {

std::vector<int> descriptors_of_same_file(int descriptor) {
  struct stat file{}, other{};
  if (fstat(descriptor, &file) != 0 || S_ISCHR(file.st_mode)) return {};
  std::vector<int> found = numbered_entries("/proc/self/fd");
  std::erase_if(found, [&](int candidate) {
    return fstat(candidate, &other) != 0 || other.st_dev != file.st_dev ||
           other.st_ino != file.st_ino;
  });
  return found;
}

// The parent may have other threads, so this allocates nothing.
[[noreturn]] void wait_and_execute(const Channel& parent, char* const* words,
                                   const std::vector<int>& withheld) {
  for (const int descriptor : withheld) {
    if (descriptor == STDOUT_FILENO) dup2(STDERR_FILENO, STDOUT_FILENO);
    if (descriptor > STDERR_FILENO) close(descriptor);
  }
  // Under Yama, only an ancestor may trace a process uninvited, and the tracer is our sibling.
  prctl(PR_SET_PTRACER, getppid());
  std::array<uint8_t, 1> message{};
  parent.send(message);
  if (parent.receive_into(message) != 0) {
    prctl(PR_SET_PTRACER, 0);
    execvp(words[0], words);
    message[0] = errno;
    parent.send(message);
  }
  _exit(127);
}

}  // namespace

HeldCommand::HeldCommand(const std::vector<std::string>& words, int output)
    : HeldCommand(words, output, Channel::make_pair()) {}

HeldCommand::HeldCommand(const std::vector<std::string>& words, int output,
                         std::pair<Channel, Channel> ends)
    : program_(words.at(0)), channel_(std::move(ends.first)) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  const std::vector<int> withheld = descriptors_of_same_file(output);

  pid_ = fork_or_fail();
  if (pid_ == 0) {
    channel_.close();
    wait_and_execute(ends.second, pointers.data(), withheld);
  }
  ends.second.close();
  std::array<uint8_t, 1> ready{};
  channel_.receive_into(ready);
}

HeldCommand::~HeldCommand() {
  channel_.close();
  if (pid_ != 0) wait_for(pid_);
}

int HeldCommand::run() {
  std::array<uint8_t, 1> message{};
  channel_.send(message);
  const bool failed = channel_.receive_into(message) != 0;
  const int status = wait_for(std::exchange(pid_, 0));
  if (failed) {
    support::fail("{}: cannot run it: {}; check the command after --", program_,
                  std::strerror(message[0]));
  }
  return status;
}

}  // namespace temper::record
