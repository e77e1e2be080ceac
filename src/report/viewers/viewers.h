#pragma once

// Profiles in the formats of other people's viewers.

#include <string>

#include "cfg/program.h"
#include "dwarf/debug_info.h"
#include "profile/load.h"
#include "report/sources.h"

namespace temper::report {

std::string pprof_profile(const cfg::Program& program, const profile::LoadedProfile& loaded,
                          const Sources& sources);
std::string callgrind_profile(const cfg::Program& program, const profile::BinaryCounts& counts,
                              const Sources& sources);

// A count of 0 means "never run" to lcov's tools, so only lines known not to have run get one.
std::string lcov_tracefile(const cfg::Program& program, const profile::BinaryCounts& counts,
                           const dwarf::DebugInfo& debug_info);

}  // namespace temper::report
