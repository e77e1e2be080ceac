// Summing any number of profiles, in memory that follows the sum's size and not their number.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "elf/binary.h"
#include "profile/options.h"
#include "profile/profile.h"
#include "support/progress.h"

namespace temper::profile {

struct WeightedFile {
  std::string path;
  uint64_t weight = 1;
};

struct ManyOptions {
  ReadOptions read;
  // Used along with the binaries that are still at their recorded paths.
  std::span<const elf::Binary> binaries;
  bool goes_on_after_failure = false;
};

struct ManyProfiles {
  Profile sum;
  // Both are in the order of the files. A file that failed adds nothing to the sum.
  std::vector<std::string> warnings;
  std::vector<std::string> failures;
};

ManyProfiles read_many(std::span<const WeightedFile> files, const ManyOptions& options,
                       support::Progress& progress);

}  // namespace temper::profile
