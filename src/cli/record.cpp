#include "record/record.h"

#include <sys/resource.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "cli/command.h"
#include "support/error.h"
#include "support/inputs.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using record::Mode;

constexpr std::array kModes = {Mode::Auto, Mode::Hardware, Mode::Lookahead, Mode::Timer};
constexpr uint64_t kHighestFrequency = 20'000;
constexpr uint64_t kLongestTrace = 1'000'000;

void require(bool condition, std::string_view complaint) {
  if (!condition)
    throw support::UsageError(fmt::format("{}; see 'temper record --help'", complaint));
}

void summarize(const record::Outcome& outcome, const std::string& path, bool is_attached,
               Console& console) {
  for (const std::string& warning : outcome.warnings) console.warn(warning);
  if (outcome.mode == Mode::Timer && !outcome.reason.empty()) {
    console.warn("timer samples have no branches, and give a much weaker profile: " +
                 outcome.reason);
  }
  if (outcome.samples == 0) {
    console.warn(is_attached ? "the process ran too little for any samples; give a longer "
                               "--duration, or put it under more load"
                             : "the run was too short for any samples; raise -F");
  }
  const std::string branches =
      outcome.mode == Mode::Timer
          ? ""
          : fmt::format(" with {} branches", support::with_commas(outcome.branches));
  console.note(fmt::format("{}: {}{}, in {} mode", path,
                           support::counted(outcome.samples, "sample"), branches,
                           record::name_of(outcome.mode)));
}

// So that our parent sees what it would have seen of the command.
int end_as(const record::Outcome& outcome) {
  if (outcome.signal == 0) return outcome.exit_status;
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(outcome.signal, SIG_DFL);
  std::raise(outcome.signal);
  return 128 + outcome.signal;
}

class Record : public Command {
 public:
  void declare(Arguments& arguments) override {
    std::vector<std::string> modes;
    for (const Mode mode : kModes) modes.emplace_back(record::name_of(mode));
    arguments.add("-o,--output", &path_, "The recording; perf.data by default, - for stdout")
        .value("FILE");
    arguments
        .add("-F,--frequency", &options_.frequency,
             "Samples for each second of a thread's CPU time; by default, a rate that costs under "
             "5%")
        .value("HZ");
    arguments.add("--mode", &mode_, "How to sample; auto takes the first that works here")
        .one_of(modes);
    arguments.add("--trace-length", &trace_length_, "Taken branches in each look-ahead trace")
        .value("N");
    arguments.add("--training", &is_training_,
                  "Sample as densely as 'temper optimize' does, slowing the run severalfold");
    arguments.add("--pid", &pid_, "Record this running process instead of a command").value("PID");
    arguments.add("--duration", &seconds_, "With --pid, stop after this long").value("SECONDS");
    arguments.command_line = &options_.command;
  }

  int run(Console& console) override {
    check_usage();
    const record::Options options = chosen_options();
    support::protect_inputs_of(options.command);

    support::OutputFile output(path_);
    require(isatty(output.descriptor()) == 0, "a recording is binary data, not for a terminal");
    const record::Outcome outcome =
        pid_ ? record::record_process(static_cast<pid_t>(*pid_), seconds_, options, output)
             : record::record_command(options, output);
    output.commit();
    summarize(outcome, path_, pid_.has_value(), console);
    return end_as(outcome);
  }

 private:
  void check_usage() const {
    const auto is_within = [](std::optional<uint64_t> value, uint64_t most) {
      return !value || (*value >= 1 && *value <= most);
    };
    require(pid_.has_value() == options_.command.empty(),
            "give either a command after -- or --pid");
    require(is_within(pid_, INT_MAX), "--pid needs a process id");
    require(!seconds_ || (pid_ && *seconds_ > 0), "--duration needs --pid, and a positive time");
    require(is_within(options_.frequency, kHighestFrequency),
            fmt::format("-F must be from 1 to {}", kHighestFrequency));
    require(is_within(trace_length_, kLongestTrace),
            fmt::format("--trace-length must be from 1 to {}", kLongestTrace));
  }

  record::Options chosen_options() const {
    record::Options options = is_training_ ? record::training_options(options_.command) : options_;
    if (options_.frequency) options.frequency = options_.frequency;
    options.trace_length = trace_length_.value_or(options.trace_length);
    for (const Mode mode : kModes) {
      if (record::name_of(mode) == mode_) options.mode = mode;
    }
    return options;
  }

  record::Options options_;
  std::string path_ = "perf.data";
  std::string mode_ = "auto";
  std::optional<uint64_t> trace_length_;
  bool is_training_ = false;
  std::optional<uint64_t> pid_;
  std::optional<double> seconds_;
};

const RegisterCommand<Record> registration("record", "Sample a run, and write a perf.data");

}  // namespace
}  // namespace temper::cli
