#include "cli/profile_reader.h"

#include "profile/events.h"
#include "support/error.h"

namespace temper::cli {
namespace {

// Prints what a step collected once it is over.
class Warnings {
 public:
  explicit Warnings(Console& console) : console_(console) {}
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() {
    for (const std::string& line : lines_) console_.warn(line);
  }
  std::vector<std::string>& lines() { return lines_; }

 private:
  Console& console_;
  std::vector<std::string> lines_;
};

}  // namespace

void ProfileReader::declare(Arguments& arguments) {
  arguments.add("--binary", &binary_paths_, "A binary that is not at its recorded path; repeats")
      .value("BIN");
  filter_.declare(arguments);
}

profile::Binaries& ProfileReader::binaries() {
  if (!binaries_) {
    binaries_.emplace();
    for (const std::string& path : binary_paths_) binaries_->add(elf::Binary::open(path));
  }
  return *binaries_;
}

std::vector<std::string> ProfileReader::list(const std::string& input, Console& console) {
  return profile::list_profiles(input, Warnings(console).lines());
}

profile::ReadOptions ProfileReader::read_options() const {
  const bool stores = purpose_ == Purpose::Storing;
  return filter_.applied_to({.simulate_predictor = stores, .refuses_damage = stores});
}

profile::Profile ProfileReader::read(const std::string& input, Console& console) {
  const profile::ReadOptions options = read_options();
  Warnings warnings(console);
  return profile::read_profiles(
      {&input, 1}, {options, binaries(), console, warnings.lines(), purpose_ == Purpose::Totals});
}

void ProfileReader::keep_asked_events(profile::Profile& profile) const {
  const std::vector<std::string> asked = filter_.applied_to({}).events;
  if (!asked.empty()) profile::keep_events(profile, profile::find_events(profile, asked));
}

std::set<std::string> ProfileReader::choose_events(const profile::Profile& profile,
                                                   Console& console) const {
  return profile::choose_events(profile, {}, filter_.applied_to({}).events,
                                Warnings(console).lines());
}

void ProfileReader::add_functions(profile::Profile& profile, profile::ShapeDetail detail,
                                  Console& console) {
  Warnings warnings(console);
  profile::add_binary_functions(profile, binaries(), detail, warnings.lines());
  if (purpose_ == Purpose::Storing) {
    profile::warn_of_missing_binaries(profile, binaries(), warnings.lines());
  }
}

void ProfileReader::refuse_options_for(const std::string& source_profile) const {
  const profile::ReadOptions asked = filter_.applied_to({});
  if (binary_paths_.empty() && asked.events.empty() && asked.pids.empty() && asked.commands.empty())
    return;
  throw support::UsageError(fmt::format(
      "{}: --binary, --event, --pid and --comm are not for a compiler's profile; leave them out",
      source_profile));
}

}  // namespace temper::cli
