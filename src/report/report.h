#pragma once

#include <string>
#include <vector>

#include "profile/load.h"
#include "report/functions/detail.h"
#include "report/functions/ranking.h"

namespace temper::report {

// The values that the text, the JSON and the page are all made from. It can be moved but not
// copied, as the ranking points into `functions`.
struct Report {
  Report(cfg::Program opened, profile::LoadedProfile profile, double hot_cutoff);

  cfg::Program program;
  profile::LoadedProfile loaded;
  std::vector<profile::CountedFunction> functions;
  Ranking ranking;

  // "samples", "traces" or "exact".
  std::string_view evidence() const;
  // "hardware", "simulated" or "none".
  std::string_view mispredict_source() const;
};

// Each lists the first `limit` functions.
std::string functions_text(const Report& report, size_t limit);
std::string functions_json(const Report& report, size_t limit);

std::string details_text(const Report& report, const std::vector<FunctionDetail>& details);
std::string details_json(const Report& report, const std::vector<FunctionDetail>& details);

}  // namespace temper::report
