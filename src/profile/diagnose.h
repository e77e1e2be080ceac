// The wording of what is wrong with a profile.
#pragma once

#include <span>
#include <string>

#include "profile/load.h"
#include "profile/profile.h"
#include "profile/stale/carry_over.h"

namespace temper::profile {

// "/lib/libfoo.so (97.0%), the kernel (3.0%)": where the counts lie, most first.
std::string describe_holdings(const Profile& profile);

// "perf.data", or "the sum of 3 profiles".
std::string describe_inputs(std::span<const std::string> inputs);

// The cause and the next step, when a binary is left with no counts.
std::string explain_no_counts(const std::string& source, const std::string& holdings,
                              bool was_mapped, const LoadedProfile& loaded);

// Adds a note of how much of an old build's profile matched, and a warning if that is little.
void describe_match(const std::string& binary, const std::string& old, const CarriedOver& carried,
                    LoadedProfile& loaded);

// Adds warnings for a profile that is thin, has holes or is garbled.
void warn_of_quality(const std::string& binary, uint64_t broken_ranges, LoadedProfile& loaded);

}  // namespace temper::profile
