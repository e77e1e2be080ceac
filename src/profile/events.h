#pragma once

#include <set>
#include <span>
#include <string>

#include "profile/profile.h"

namespace temper::profile {

// The event of text profiles that name none. It is summed with whichever event is used.
constexpr std::string_view kUnnamedEvent = "unnamed";

// The events to sum: those `asked` for, or else the most useful one in `modules` together with its
// likes and any exact counts. Leaving others out unasked adds a warning.
std::set<std::string> choose_events(const Profile& profile, std::span<const Module* const> modules,
                                    const std::vector<std::string>& asked,
                                    std::vector<std::string>& warnings);

// Sums counts by event. Exact counts and traces have no common scale, so traces get the one that
// gives both the same weight.
BinaryCounts combine(std::map<std::string, BinaryCounts> by_event);

}  // namespace temper::profile
