#pragma once

#include <span>
#include <string>
#include <vector>

#include "profile/binaries.h"
#include "profile/options.h"
#include "profile/profile.h"
#include "support/progress.h"

namespace temper::profile {

struct ReadContext {
  const ReadOptions& options;
  Binaries& binaries;
  support::Progress& progress;
  std::vector<std::string>& warnings;
  // Totals will do, so text profiles can be read without their binary.
  bool needs_totals_only = false;
};

// The files that `input` stands for: itself or, for a folder, the profiles in and below it.
std::vector<std::string> list_profiles(const std::string& input,
                                       std::vector<std::string>& warnings);

// Whether `input` is, or holds, a counts folder.
bool has_counter_map(const std::string& input);

// Reads one file or pipe, of any kind of profile, which its first bytes tell.
Profile read_profile(const std::string& path, const ReadContext& context);

// The sum of files, pipes and folders.
Profile read_profiles(std::span<const std::string> inputs, const ReadContext& context);

}  // namespace temper::profile
