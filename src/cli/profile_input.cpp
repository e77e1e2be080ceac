#include "cli/profile_input.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "elf/debug_file.h"
#include "elf/undo_record.h"
#include "profile/read.h"
#include "rewrite/original.h"
#include "source/files.h"
#include "support/output_file.h"

namespace temper::cli {

void SampleFilter::declare(Arguments& arguments) {
  arguments.add("--event", &events_, "Use this event's samples; repeat it to sum events")
      .value("NAME");
  arguments.add("--pid", &pids_, "Use only the samples of these processes").value("PID,...");
  arguments.add("--comm", &commands_, "Use only processes or threads of this name; repeats")
      .value("NAME");
}

profile::ReadOptions SampleFilter::applied_to(profile::ReadOptions options) const {
  options.events = events_;
  options.commands = commands_;
  for (const std::string& list : pids_) {
    for (const absl::string_view word : absl::StrSplit(list, ',')) {
      if (!absl::SimpleAtoi(word, &options.pids.emplace_back())) {
        throw support::UsageError(
            fmt::format("--pid takes process ids, not '{}'; --comm takes a name", list));
      }
    }
  }
  return options;
}

Argument& ProfileInput::declare(Arguments& arguments) {
  arguments.add("BIN", &binary, "The executable or shared library").required();
  Argument& argument =
      arguments.add("-p,--profile", &profiles, "A recording or stored profile; repeats")
          .value("PROFILE")
          .required();
  arguments.add("--debug-file", &debug_file, "BIN's separate debug file, if not found by itself")
      .value("FILE");
  arguments.add("--stale", &stale, "Also use profiles of other builds, as far as the code matches");
  arguments
      .add("--binary", &recorded_binaries,
           "The other build or optimised copy that was recorded, if it has moved; repeats")
      .value("FILE");
  filter.declare(arguments);
  return argument;
}

cfg::Program ProfileInput::open_program() const {
  const elf::Binary opened = elf::Binary::open(binary);
  return cfg::Program(opened, elf::find_debug_file(opened, {debug_file}));
}

cfg::Program ProfileInput::open_original(Console& console) const {
  const elf::Binary opened = elf::Binary::open(binary);
  cfg::Program program = rewrite::open_original(opened, {debug_file});
  if (elf::is_rewritten(opened)) {
    console.note(fmt::format("{}: temper wrote it, so starting afresh from its original", binary));
  }
  return program;
}

profile::ReadOptions ProfileInput::options(const profile::ReadOptions& wanted) const {
  if (const auto found = std::ranges::find_if(profiles, source::is_source_profile);
      found != profiles.end()) {
    support::fail(
        "{}: a compiler's profile has no addresses, so only show, merge and diff read it; give the "
        "recording that it was made from",
        *found);
  }
  profile::ReadOptions options = filter.applied_to(wanted);
  options.binaries = recorded_binaries;
  options.stale = stale;
  return options;
}

profile::LoadedProfile ProfileInput::load(const cfg::Program& program, Console& console,
                                          const profile::ReadOptions& wanted) const {
  profile::LoadedProfile loaded = profile::load_for(program, profiles, options(wanted), console);
  print_accounting(loaded, console);
  return loaded;
}

profile::LoadedProfile ProfileInput::load_addresses(const elf::Binary& opened,
                                                    Console& console) const {
  profile::LoadedProfile loaded = profile::load_addresses(opened, profiles, options({}), console);
  print_accounting(loaded, console);
  return loaded;
}

void ProfileInput::refuse_overwriting(const std::string& output) const {
  support::refuse_overwriting(binary, output);
  if (!debug_file.empty()) support::refuse_overwriting(debug_file, output);
  for (const std::string& path : recorded_binaries) support::refuse_overwriting(path, output);
  std::vector<std::string> warned_of_later;
  for (const std::string& input : profiles) {
    for (const std::string& path : profile::list_profiles(input, warned_of_later)) {
      support::refuse_overwriting(path, output);
    }
  }
}

void print_accounting(const profile::LoadedProfile& loaded, Console& console) {
  for (const std::string& line : profile::describe(loaded.accounting)) console.note(line);
  for (const std::string& line : loaded.notes) console.note(line);
  for (const std::string& warning : loaded.warnings) console.warn(warning);
}

}  // namespace temper::cli
