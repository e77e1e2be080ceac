#pragma once

#include <map>
#include <set>
#include <string_view>

#include "source/groups/integrate.h"

namespace temper::source::groups {

// For a function that stands for its module, the functions that ThinLTO is to import there.
using Workloads = std::map<std::string_view, std::set<std::string_view>>;

Workloads find_workloads(const CallGraph& graph, const Grouping& grouping);

}  // namespace temper::source::groups
