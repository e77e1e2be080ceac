#pragma once

#include <string>
#include <vector>

#include "cfg/program.h"
#include "cli/command.h"
#include "profile/load.h"

namespace temper::cli {

// The options that choose among a recording's samples: --event, --pid and --comm.
class SampleFilter {
 public:
  void declare(Arguments& arguments);
  // `options` with the filters filled in.
  profile::ReadOptions applied_to(profile::ReadOptions options) const;

 private:
  std::vector<std::string> events_;
  std::vector<std::string> pids_;
  std::vector<std::string> commands_;
};

// The arguments of a command that reads profiles of one binary: BIN, -p, and how to read them.
struct ProfileInput {
  std::string binary;
  std::vector<std::string> profiles;
  std::string debug_file;
  std::vector<std::string> recorded_binaries;
  bool stale = false;
  SampleFilter filter;

  // Returns the -p argument, which is required unless the caller says otherwise.
  Argument& declare(Arguments& arguments);

  // Opens BIN, with the symbols of its separate debug file if it is stripped and has one.
  cfg::Program open_program() const;
  // The same, but if temper wrote BIN, the binary that it was made from.
  cfg::Program open_original(Console& console) const;

  // Both print the accounting and the warnings.
  profile::LoadedProfile load(const cfg::Program& program, Console& console,
                              const profile::ReadOptions& wanted = {}) const;
  profile::LoadedProfile load_addresses(const elf::Binary& opened, Console& console) const;

  // Fails if `output` is BIN or one of the profiles.
  void refuse_overwriting(const std::string& output) const;

 private:
  profile::ReadOptions options(const profile::ReadOptions& wanted) const;
};

void print_accounting(const profile::LoadedProfile& loaded, Console& console);

}  // namespace temper::cli
