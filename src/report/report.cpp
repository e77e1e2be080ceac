#include "report/report.h"

#include <array>

namespace temper::report {

Report::Report(cfg::Program opened, profile::LoadedProfile profile, double hot_cutoff)
    : program(std::move(opened)),
      loaded(std::move(profile)),
      functions(profile::count_functions(program, loaded.counts)),
      ranking(rank_functions(program, loaded.counts, functions, hot_cutoff)) {}

std::string_view Report::evidence() const {
  constexpr std::array<std::string_view, 3> kWords{"samples", "traces", "exact"};
  return kWords[static_cast<size_t>(loaded.counts.evidence)];
}

std::string_view Report::mispredict_source() const {
  if (loaded.counts.has_mispredict_flags) return "hardware";
  return loaded.counts.simulated.empty() ? "none" : "simulated";
}

}  // namespace temper::report
