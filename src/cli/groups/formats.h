#pragma once

#include <string>
#include <string_view>

#include "source/groups/workloads.h"

namespace temper::cli {

// A line "module: auxiliary auxiliary" for each module that has any.
std::string groups_as_text(const source::groups::Modules& modules,
                           const source::groups::Grouping& grouping);
std::string groups_as_json(const source::groups::Modules& modules,
                           const source::groups::Grouping& grouping);
// The groups are disjoint. Paths under `source_root` are written relative to CMAKE_SOURCE_DIR.
std::string groups_as_cmake(const source::groups::Modules& modules,
                            const source::groups::Grouping& grouping, std::string_view source_root);
std::string workloads_as_json(const source::groups::Workloads& workloads);

// "different flags (-frtti)".
std::string explain(const source::groups::Objection& objection);

}  // namespace temper::cli
