// The .temper file, which docs/temper-format.md specifies. Every later release must read what any
// earlier one wrote: never renumber a tag, or change what its field holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "profile/profile.h"

namespace temper::profile {

constexpr std::string_view kStoredMagic = "\x89TEMPER\n";
constexpr uint32_t kStoredVersion = 1;
constexpr uint64_t kLargestStoredBody = uint64_t{4} << 30;

// A reader skips a field whose tag it does not know if that is even, and refuses the file if odd.
enum class Tag : uint8_t {
  // In the body.
  Event = 1,
  Module = 3,
  LostSamples = 2,
  // In a module.
  Path = 5,
  Anchor = 7,
  Track = 9,
  LoadBias = 4,
  Function = 6,
  Origin = 14,  // holds events, tracks and functions
  // In a track.
  Branches = 11,
  Ranges = 13,
  Samples = 15,
  Partial = 17,
  LooseEnds = 8,
  FirstRuns = 10,
  Simulated = 12,
};

// Call stacks are not kept.
std::vector<uint8_t> write_stored(const Profile& profile);
// `source` names the file in errors.
Profile read_stored(support::Bytes file, const std::string& source);

}  // namespace temper::profile
