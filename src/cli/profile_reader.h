#pragma once

#include <string>
#include <vector>

#include "cli/profile_input.h"
#include "profile/read.h"
#include "profile/shapes.h"

namespace temper::cli {

// For commands that take whole profiles, of any number of binaries: --binary and the filters.
// Warnings are printed as they arise.
class ProfileReader {
 public:
  enum class Purpose : uint8_t { Totals, Counts, Storing };

  explicit ProfileReader(Purpose purpose) : purpose_(purpose) {}
  void declare(Arguments& arguments);

  // The files behind a file or a folder.
  static std::vector<std::string> list(const std::string& input, Console& console);
  // A file, a pipe or a folder.
  profile::Profile read(const std::string& input, Console& console);
  // Drops the counts of events that --event does not name, if it names any.
  void keep_asked_events(profile::Profile& profile) const;
  // The events to sum when one set of counts is wanted.
  std::set<std::string> choose_events(const profile::Profile& profile, Console& console) const;
  void add_functions(profile::Profile& profile, profile::ShapeDetail detail, Console& console);
  // Fails if any option was given, since none means anything for a compiler's profile.
  void refuse_options_for(const std::string& source_profile) const;

  profile::ReadOptions read_options() const;
  const std::vector<std::string>& named_binaries() const { return binary_paths_; }

 private:
  profile::Binaries& binaries();

  Purpose purpose_;
  std::vector<std::string> binary_paths_;
  SampleFilter filter_;
  std::optional<profile::Binaries> binaries_;
};

}  // namespace temper::cli
