#pragma once

#include <set>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace temper::profile {

// The event of text profiles that name none. It is summed with whichever event is used.
constexpr std::string_view kUnnamedEvent = "unnamed";

// Fails if the profile lacks one of them.
std::set<std::string> find_events(const Profile& profile, const std::vector<std::string>& asked);

// Drops the counts of all other events, and accounts for them as Fate::OtherEvents.
void keep_events(Profile& profile, const std::set<std::string>& events);

// Whether the two sets measure the same thing.
bool are_alike(const std::set<std::string>& some, const std::set<std::string>& others);

// The events to sum: those `asked` for, or else the most useful one in `modules` (in all, if none
// is given) with its likes and any exact counts. Leaving others out unasked adds a warning.
std::set<std::string> choose_events(const Profile& profile, std::vector<const Module*> modules,
                                    const std::vector<std::string>& asked,
                                    std::vector<std::string>& warnings);

// Sums counts by event. Exact counts and traces have no common scale, so traces get the one that
// gives both the same weight.
BinaryCounts combine(std::map<std::string, BinaryCounts> by_event);

}  // namespace temper::profile
