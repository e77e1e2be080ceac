#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace temper::profile {

struct FunctionName {
  std::string binary;
  // Where there is no name: the file offset in hex, of the function if that is known.
  std::string function;

  auto operator<=>(const FunctionName&) const = default;
};

// How a profile's counts divide, as shares that sum to 1. Traces count by the bytes they ran over.
struct Shares {
  std::map<FunctionName, double> by_function;
  // Taken branches if there are any, else sampled addresses.
  std::map<ModuleKey, std::vector<std::pair<std::pair<uint64_t, uint64_t>, double>>> by_address;
  // The binaries' names by build id, so that one build compares under two names.
  std::map<std::string, std::string> names;
  bool is_traced = false;
};
// Lets each rewritten binary count as its original. Only shares_of() can use the result.
void replace_with_origins(Profile& profile);
Shares shares_of(const Profile& profile, const std::set<std::string>& events);

struct Mover {
  FunctionName name;
  double before = 0;
  double after = 0;
};

// An overlap is the sum of the smaller of two shares: 1 for alike, 0 for nothing in common.
struct Comparison {
  double overlap = 0;
  // Only for profiles of the same kind, with a build in common.
  std::optional<double> address_overlap;
  // The functions whose share changed, most first.
  std::vector<Mover> movers;
};
Comparison compare(const Shares& before, const Shares& after);

}  // namespace temper::profile
