// Tests whether counts can have come from a binary's code, whatever its name and build id say.
#pragma once

#include "cfg/program.h"
#include "profile/profile.h"

namespace temper::profile {

bool can_branch(const isa::Instruction& source, uint64_t target);

struct Agreement {
  // Counts that the code could have refuted, and those that it did.
  uint64_t tested = 0;
  uint64_t refuted = 0;
  // The same by distinct addresses.
  uint64_t tested_sites = 0;
  uint64_t refuted_sites = 0;

  void note(uint64_t count, bool is_refuted);
  // Hardware garbles a few entries. A changed binary refutes far more.
  bool is_good() const;
  // So much fits that it must be the same code.
  bool is_proof() const;
};

// A track by link-time address, less what the code refutes.
struct PlacedTrack {
  BinaryCounts counts;
  uint64_t dropped_samples = 0;
  uint64_t dropped_branches = 0;
};

// A track's samples and branches, all as Fate::ThisBinary.
Accounting claim(const Track& track);
// Moves what the check dropped out of Fate::ThisBinary.
void drop(const PlacedTrack& placed, Accounting& accounting);

// Branches must start at a branch instruction that can reach their target. Samples must lie on an
// instruction's first byte, which can be tested only given `program`.
PlacedTrack place_and_check(Track track, std::string_view anchor, const elf::Binary& binary,
                            const cfg::Program* program, Agreement& agreement);

}  // namespace temper::profile
