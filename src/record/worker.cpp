#include "record/worker.h"

#include <absl/strings/str_join.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "record/procfs.h"
#include "support/error.h"
#include "support/reader.h"
#include "support/writer.h"

namespace temper::record {
namespace {

constexpr size_t kLongestMessage = 128 << 10;

// A message is an error's text, and after an empty one the outcome so far.
void send_outcome(const Channel& parent, const Outcome& outcome) {
  support::Writer out;
  out.c_string("");
  out.write(outcome.mode);
  out.c_string(outcome.reason);
  out.u64(outcome.samples);
  out.u64(outcome.branches);
  for (const std::string& warning : outcome.warnings) {
    if (out.size() + warning.size() < kLongestMessage) out.c_string(warning);
  }
  parent.send(out.view());
}

void send_error(const Channel& parent, std::string_view error) {
  support::Writer out;
  out.c_string(error);
  parent.send(out.view());
}

Outcome parse_message(support::Bytes message) {
  support::Reader in(message, "the recorder's report");
  if (const std::string_view error = in.c_string(); !error.empty()) support::fail("{}", error);
  Outcome outcome{.mode = in.read<Mode>(),
                  .reason = std::string(in.c_string()),
                  .samples = in.u64(),
                  .branches = in.u64()};
  while (!in.at_end()) outcome.warnings.emplace_back(in.c_string());
  return outcome;
}

std::unique_ptr<Sampler> attach(Subject subject, const Options& options,
                                support::OutputFile& output, Outcome& outcome) {
  std::array modes = {Mode::Hardware, Mode::Lookahead, Mode::Timer};
  // For training, density counts for more than cost, and a trace is a thousand hardware stacks
  // long.
  if (options.fits_rate_to_run) std::swap(modes[0], modes[1]);

  std::vector<std::string> refusals;
  for (const Mode mode : modes) {
    if (options.mode != Mode::Auto && options.mode != mode) continue;
    try {
      auto sampler = mode == Mode::Lookahead ? make_lookahead_sampler(subject, options, output)
                                             : make_kernel_sampler(mode, subject, options, output);
      outcome.mode = mode;
      if (!refusals.empty()) outcome.reason = refusals.front();
      return sampler;
    } catch (const support::Error& refusal) {
      // To have no branch recorder is normal, and nothing that the user can change.
      if (mode == Mode::Hardware && options.mode == Mode::Auto) {
        outcome.reason = "no branch recorder is available";
      } else {
        refusals.emplace_back(refusal.what());
      }
    }
  }
  support::fail("cannot record: {}", absl::StrJoin(refusals, "; and "));
}

// Keeps nothing of the parent's that could hold a pipe open, or let a signal in.
void stand_alone(std::initializer_list<int> kept) {
  setsid();
  prctl(PR_SET_NAME, "recorder");  // whoever kills temper by name should leave us to tidy up
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  for (const int descriptor : numbered_entries("/proc/self/fd")) {
    const bool is_kept = std::ranges::find(kept, descriptor) != kept.end();
    if (!is_kept && descriptor != STDERR_FILENO) close(descriptor);
  }
  // Each thread of the subject takes a descriptor.
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

[[noreturn]] void work(const Channel& parent, Subject subject, const Options& options,
                       support::OutputFile& output) {
  try {
    stand_alone({parent.descriptor(), output.descriptor()});
    Outcome outcome;
    const std::unique_ptr<Sampler> sampler = attach(subject, options, output, outcome);
    send_outcome(parent, outcome);
    sampler->run(parent.descriptor(), outcome);
    send_outcome(parent, outcome);
  } catch (const std::exception& error) {
    send_error(parent, error.what());
  }
  _exit(0);
}

}  // namespace

Worker::Worker(Subject subject, const Options& options, support::OutputFile& output)
    : Worker(subject, options, output, Channel::make_pair()) {
  receive();
}

Worker::Worker(Subject subject, const Options& options, support::OutputFile& output,
               std::pair<Channel, Channel> ends)
    : channel_(std::move(ends.first)), pid_(fork_or_fail()) {
  if (pid_ == 0) work(ends.second, subject, options, output);
  ends.second.close();
}

Worker::~Worker() {
  channel_.close();
  wait_for(pid_);
}

bool Worker::has_ended_within(double seconds) const {
  pollfd report{.fd = channel_.descriptor(), .events = POLLIN};
  return poll(&report, 1, static_cast<int>(seconds * 1000) + 1) > 0;
}

Outcome Worker::finish() {
  channel_.send(std::array<uint8_t, 1>{});
  return receive();
}

Outcome Worker::receive() {
  std::vector<uint8_t> message(kLongestMessage);
  message.resize(channel_.receive_into(message));
  if (message.empty()) support::fail("the recording process was killed; record again");
  return parse_message(message);
}

}  // namespace temper::record
