#pragma once

#include <map>
#include <string>
#include <vector>

#include "cfg/program.h"
#include "profile/profile.h"

namespace temper::profile {

struct CarriedTrack {
  // By the new build's addresses. Traces are consistent, with the gaps inferred.
  BinaryCounts counts;
  // The shares of the old samples and branches that lie in blocks with a counterpart.
  double samples = 0;
  double branches = 0;
};

struct CarriedOver {
  std::map<std::string, CarriedTrack> tracks;
  // Of the old functions with counts.
  size_t functions = 0;
  size_t functions_matched = 0;
  size_t functions_unchanged = 0;
  // The shares of the profile that lie in blocks with a counterpart, and with one that is alike.
  double matched = 0;
  double alike = 0;

  // If not, it is another program, or so changed that the result would be mostly guesses.
  bool is_credible() const;
};

// Moves the counts of an old build, given by its offsets and its functions, onto `program`.
CarriedOver carry_over(const std::map<std::string, Track>& tracks,
                       const std::vector<FunctionShape>& functions, const cfg::Program& program);

}  // namespace temper::profile
