#include "record/timed_runs.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstring>
#include <filesystem>

#include "record/channel.h"
#include "record/procfs.h"
#include "support/error.h"

namespace temper::record {
namespace {

bool write_setting(const char* path, std::string_view text) {
  const support::Descriptor file(open(path, O_WRONLY | O_CLOEXEC));
  return write(file.get(), text.data(), text.size()) == std::ssize(text);
}

}  // namespace

TimedRuns::TimedRuns(std::vector<std::string> command, const std::string& binary)
    : command_(std::move(command)),
      binary_(binary),
      user_map_(fmt::format("{0} {0} 1", geteuid())),
      group_map_(fmt::format("{0} {0} 1", getegid())),
      input_offset_(isatty(STDIN_FILENO) != 0 ? -1 : lseek(STDIN_FILENO, 0, SEEK_CUR)) {
  const pid_t trial = fork_or_fail();
  if (trial == 0) _exit(mount_over_binary(binary_.c_str()) ? 0 : 1);
  can_mount_ = wait_for(trial) == 0;
  for (size_t word = 0; word < command_.size(); ++word) {
    if (can_mount_ || names_binary(word)) return;
  }
  support::fail(
      "{}: cannot be swapped for timing, as mount namespaces are denied here and the command does "
      "not name it; give its path in the command, or do without --measure",
      binary);
}

// The parent may have other threads, so this allocates nothing.
bool TimedRuns::mount_over_binary(const char* substitute) const {
  const bool is_apart =
      unshare(CLONE_NEWNS) == 0 ||
      (unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
       write_setting("/proc/self/uid_map", user_map_) &&
       write_setting("/proc/self/gid_map", group_map_));
  return is_apart && mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
         mount(substitute, binary_.c_str(), nullptr, MS_BIND, nullptr) == 0;
}

bool TimedRuns::names_binary(size_t word) const {
  std::error_code ignored;
  // A first word with no slash is looked for in PATH.
  return (word != 0 || command_[0].find('/') != std::string::npos) &&
         std::filesystem::equivalent(command_[word], binary_, ignored);
}

double TimedRuns::run(const std::string& substitute) const {
  std::vector<char*> words(command_.size() + 1);
  for (size_t word = 0; word < command_.size(); ++word) {
    const std::string& text = !can_mount_ && names_binary(word) ? substitute : command_[word];
    words[word] = const_cast<char*>(text.c_str());
  }
  auto [parent, child] = Channel::make_pair();
  std::array<uint8_t, 1> message{};
  const pid_t pid = fork_or_fail();
  if (pid == 0) {
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (lseek(STDIN_FILENO, input_offset_, SEEK_SET) < 0 || input_offset_ < 0) {
      dup2(nothing, STDIN_FILENO);
    }
    dup2(nothing, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    if (!can_mount_ || mount_over_binary(substitute.c_str())) execvp(words[0], words.data());
    message[0] = errno;
    child.send(message);
    _exit(127);
  }
  // The channel closes as the command starts, so forking and mounting are not timed.
  child.close();
  const bool has_started = parent.receive_into(message) == 0;
  const auto start = std::chrono::steady_clock::now();
  const int status = wait_for(pid);
  if (!has_started) {
    support::fail("{}: cannot run it: {}; check the command after --", command_[0],
                  std::strerror(message[0]));
  }
  if (status != 0) {
    support::fail("{}: {} {} when run with {} for timing; --measure needs a command that {}",
                  command_[0],
                  WIFEXITED(status) ? "failed with exit status" : "was killed by signal",
                  WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), substitute,
                  substitute == binary_ ? "succeeds" : "can be repeated");
  }
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace temper::record
