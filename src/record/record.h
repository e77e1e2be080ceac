#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/output_file.h"

namespace temper::record {

// Auto takes the first of the others that the machine allows.
enum class Mode : uint8_t { Auto, Hardware, Lookahead, Timer };

std::string_view name_of(Mode mode);

struct Options {
  std::vector<std::string> command;
  Mode mode = Mode::Auto;
  // Samples for each second of a thread's CPU time. Without it, a rate that costs a few percent.
  std::optional<uint64_t> frequency;

  // The rest concern look-ahead mode.
  uint64_t trace_length = 2048;  // taken branches
  // Samples the first milliseconds more densely than `frequency`, and a long run more sparsely.
  bool fits_rate_to_run = false;
  // If set, processes that have mapped neither this file nor a copy of it get no traces.
  std::string focus;
};

// A dense profile of a run of any length, which it may slow severalfold.
Options training_options(std::vector<std::string> command, std::string focus = {});

struct Outcome {
  int exit_status = 0;  // the command's, if `signal` is 0
  int signal = 0;       // the one that killed the command
  Mode mode = Mode::Auto;
  std::string reason;  // why Auto passed over other modes
  uint64_t samples = 0;
  uint64_t branches = 0;
  std::vector<std::string> warnings;

  bool succeeded() const { return exit_status == 0 && signal == 0; }
};

// Runs the command as a child, with this process's standard streams, and writes a perf.data to
// `output`, which the caller then commits. Signals sent to this process meanwhile go to the
// command. Other threads may be running, but not another recording. Fails if the command cannot be
// started.
Outcome record_command(const Options& options, support::OutputFile& output);

// Records a running process with its threads and children, until `seconds` have passed, it ends, or
// this process is asked to end.
Outcome record_process(pid_t pid, std::optional<double> seconds, const Options& options,
                       support::OutputFile& output);

}  // namespace temper::record
