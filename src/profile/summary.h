#pragma once

#include <string>
#include <vector>

#include "profile/profile.h"

namespace temper::profile {

struct NamedCounts {
  std::string name;
  uint64_t samples = 0;  // plain ones only
  uint64_t branches = 0;
};

struct ModuleSummary {
  ModuleKey key;
  std::string path;
  uint64_t samples = 0;
  uint64_t branches = 0;
  std::vector<NamedCounts> jit_functions;
};

struct EventSummary {
  std::string name;
  Accounting accounting;
  std::vector<ModuleSummary> modules;
};

// What a profile holds. Each list has the most samples first.
struct Summary {
  Accounting accounting;
  std::vector<EventSummary> events;
};
Summary summarize(const Profile& profile);

}  // namespace temper::profile
