#pragma once

#include <span>
#include <string>
#include <vector>

#include "cfg/program.h"
#include "profile/accounting.h"
#include "profile/binary_counts.h"
#include "profile/options.h"
#include "support/error.h"
#include "support/progress.h"

namespace temper::profile {

// The profiles were read, and have no counts for the binary. The message names what they do hold.
class NoCountsError : public support::Error {
 public:
  NoCountsError(const std::string& message, std::string holdings, bool was_mapped)
      : Error(message), holdings(std::move(holdings)), was_mapped(was_mapped) {}

  // "libfoo.so (97.0%), the kernel (3.0%)"; empty if there are no samples at all.
  std::string holdings;
  // Some process did load the binary, and was never sampled in it.
  bool was_mapped;
};

// Counts in a library, the kernel or JIT code, by the run-time addresses of one process.
struct OutsideCounts {
  std::string name;
  Fate fate = Fate::OtherBinaries;
  BinaryCounts counts;
};

struct LoadedProfile {
  BinaryCounts counts;
  Accounting accounting;
  std::vector<std::string> warnings;
  // The event that the counts are of, such as "cycles" or "cpu-clock".
  std::string event;
  // Only from load_addresses().
  std::vector<OutsideCounts> outside;
  // A line for each other binary whose counts were carried over to this one.
  std::vector<std::string> notes;
};

// Sums the inputs (files, folders, pipes, "-") and gives the counts of `program`, checked against
// its code. Those of its rewritten copies are among them. Another build's profile is an error,
// unless ReadOptions::stale is set, and so is an empty result: NoCountsError.
LoadedProfile load_for(const cfg::Program& program, std::span<const std::string> inputs,
                       const ReadOptions& options, support::Progress& progress);

// Like load_for(), but needs no functions, also gives the counts outside the binary, and accepts a
// run that loaded the binary and spent no time in it.
LoadedProfile load_addresses(const elf::Binary& binary, std::span<const std::string> inputs,
                             const ReadOptions& options, support::Progress& progress);

}  // namespace temper::profile
