#pragma once

#include <optional>
#include <string_view>

#include "cfg/graph.h"
#include "rewrite/references.h"

namespace temper::rewrite {

constexpr std::string_view kImmovableUnwindRules = "has unwind rules that cannot be moved";

// Why the function must stay as it is, worded to follow "it"; nothing if it can be copied.
std::optional<std::string_view> find_obstacle(const cfg::Program& program, const cfg::Graph& graph,
                                              const References& references);

// Whether control can reach the function's original body only through its entry, and every jump
// of the copy stays in it. Calls that do not return, and traps, are taken to be final.
bool is_closed(const cfg::Program& program, const cfg::Graph& graph, const References& references);

// Where a jump to the copy can be written over the original, if anywhere.
std::optional<uint64_t> find_patch_site(const cfg::Program& program, const cfg::Graph& graph,
                                        const References& references);

}  // namespace temper::rewrite
