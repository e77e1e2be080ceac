#include "record/record.h"

#include <sys/wait.h>

#include <algorithm>
#include <chrono>
#include <csignal>

#include "record/held_command.h"
#include "record/procfs.h"
#include "record/signal_relay.h"
#include "record/worker.h"
#include "support/error.h"

namespace temper::record {

std::string_view name_of(Mode mode) {
  constexpr std::array kNames = {"auto", "hardware", "lookahead", "timer"};
  return kNames[static_cast<size_t>(mode)];
}

// A stop costs as much as several thousand branches, so for a given time a few long traces see more
// code than many short ones.
Options training_options(std::vector<std::string> command, std::string focus) {
  return {.command = std::move(command),
          .frequency = 1000,
          .trace_length = 65'280,
          .fits_rate_to_run = true,
          .focus = std::move(focus)};
}

Outcome record_command(const Options& options, support::OutputFile& output) {
  HeldCommand command(options.command, output.descriptor());
  const SignalRelay relay(command.pid());
  Worker worker({.pid = command.pid()}, options, output);
  const int status = command.run();

  Outcome outcome = worker.finish();
  if (WIFSIGNALED(status)) outcome.signal = WTERMSIG(status);
  if (WIFEXITED(status)) outcome.exit_status = WEXITSTATUS(status);
  return outcome;
}

Outcome record_process(pid_t pid, std::optional<double> seconds, const Options& options,
                       support::OutputFile& output) {
  using namespace std::chrono;
  const std::optional<TaskStatus> status = read_status(pid);
  if (!status || !has_live_thread(status->pid))
    support::fail("no process has the id {}; check --pid", pid);

  const SignalRelay relay(SignalRelay::kNobody);
  Worker worker({.pid = status->pid, .is_running = true}, options, output);
  const auto start = steady_clock::now();
  while (!relay.was_signalled() && has_live_thread(status->pid)) {
    const double left =
        seconds.value_or(1e9) - duration<double>(steady_clock::now() - start).count();
    if (left <= 0 || worker.has_ended_within(std::min(left, 0.1))) break;
  }
  return worker.finish();
}

}  // namespace temper::record
