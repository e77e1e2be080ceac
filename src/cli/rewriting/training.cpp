#include "cli/rewriting/training.h"

#include <fcntl.h>

#include <array>
#include <cstring>
#include <future>

#include "cli/profile_input.h"
#include "record/record.h"

namespace temper::cli {
namespace {

using support::Descriptor;
using support::fail;

// A dense recording is hundreds of megabytes a second, so it is counted as it is made.
constexpr int kPipeSize = 1 << 20;

std::string path_of(const Descriptor& file) { return fmt::format("/proc/self/fd/{}", file.get()); }

profile::LoadedProfile read_recording(const cfg::Program& program, const Descriptor& pipe) {
  support::Progress silent;  // the terminal is the command's
  try {
    return profile::load_for(program, std::array{path_of(pipe)}, {}, silent);
  } catch (...) {
    // Let the command finish, since its own failure would be the one to report.
    for (std::array<char, 1 << 16> rest; read(pipe.get(), rest.data(), rest.size()) > 0;) continue;
    throw;
  }
}

void check_success(const record::Outcome& outcome, const std::string& command) {
  if (outcome.succeeded()) return;
  const std::string fate =
      outcome.signal != 0
          ? fmt::format("was killed by signal {} ({})", outcome.signal, strsignal(outcome.signal))
          : fmt::format("failed with exit status {}", outcome.exit_status);
  fail(
      "{}: the training command {}; make it succeed, or record it with 'temper record' and pass -p",
      command, fate);
}

[[noreturn]] void fail_unused(const std::string& binary, const std::string& command,
                              const profile::NoCountsError& error) {
  const std::string elsewhere =
      error.holdings.empty() ? "" : "; the time went to " + error.holdings;
  if (error.was_mapped) {
    fail(
        "{}: '{}' loaded it but spent no measurable time in it{}; train on a longer run, or name "
        "the binary that does the work",
        binary, command, elsewhere);
  }
  fail("{}: '{}' never ran it{}; give a command that uses this very file", binary, command,
       elsewhere);
}

}  // namespace

profile::LoadedProfile train(const cfg::Program& program, const std::vector<std::string>& command,
                             Console& console) {
  const std::string& binary = program.binary().path();
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) support::fail_on_file("pipe", "create");
  const Descriptor read_end(ends[0]);
  fcntl(read_end.get(), F_SETPIPE_SZ, kPipeSize);

  std::future<profile::LoadedProfile> reading;
  record::Outcome outcome;
  {
    // The reader stops once the recording is closed, at the end of this block.
    support::OutputFile recording(path_of(Descriptor{ends[1]}));
    reading = std::async(std::launch::async, [&] { return read_recording(program, read_end); });
    outcome = record::record_command(record::training_options(command, binary), recording);
  }
  check_success(outcome, command.front());
  if (outcome.mode == record::Mode::Timer) {
    console.warn(
        fmt::format("only timer samples could be taken, which gain little: {}", outcome.reason));
  }
  for (const std::string& warning : outcome.warnings) console.warn(warning);
  try {
    profile::LoadedProfile loaded = reading.get();
    print_accounting(loaded, console);
    return loaded;
  } catch (const profile::NoCountsError& error) {
    fail_unused(binary, command.front(), error);
  }
}

}  // namespace temper::cli
