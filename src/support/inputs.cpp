#include "support/inputs.h"

#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "support/error.h"

namespace temper::support {
namespace {

std::mutex mutex;
// By device and inode. The name is empty for a file that may be replaced.
std::map<std::pair<dev_t, ino_t>, std::string> names;
thread_local int lookers = 0;

// The recorder forks while another thread reads, and its child opens files too.
[[maybe_unused]] const int kForkHandlers =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

void protect(const struct stat& file, const std::string& name) {
  if (lookers != 0 || !S_ISREG(file.st_mode)) return;
  const std::scoped_lock lock(mutex);
  names.try_emplace({file.st_dev, file.st_ino}, name);
}

}  // namespace

void protect_input(int descriptor, const std::string& name) {
  if (struct stat file{}; fstat(descriptor, &file) == 0) protect(file, name);
}

void protect_inputs_of(std::span<const std::string> command) {
  if (!command.empty()) protect_input(STDIN_FILENO, "standard input");
  for (const std::string& word : command) {
    for (const std::string& path : {word, word.substr(word.find('=') + 1)}) {
      if (struct stat file{}; stat(path.c_str(), &file) == 0) protect(file, path);
    }
  }
}

void allow_replacing(const std::string& path) {
  const std::scoped_lock lock(mutex);
  if (struct stat file{}; stat(path.c_str(), &file) == 0) names[{file.st_dev, file.st_ino}].clear();
}

NotInputs::NotInputs() { ++lookers; }
NotInputs::~NotInputs() { --lookers; }

void refuse_overwriting_inputs(const std::string& output) {
  struct stat file{};
  if (stat(output.c_str(), &file) != 0) return;
  const std::scoped_lock lock(mutex);
  const auto found = names.find({file.st_dev, file.st_ino});
  if (found != names.end() && !found->second.empty()) fail_overwriting(found->second, output);
}

void fail_overwriting(const std::string& input, const std::string& output) {
  fail("{}: the output would overwrite an input, {}; choose another output path", output, input);
}

}  // namespace temper::support
