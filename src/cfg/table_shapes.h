#pragma once

#include <optional>
#include <vector>

#include "cfg/graph.h"

namespace temper::cfg {

// For each of `blocks`, which end in indirect jumps, the table that the jump reads, if any.
// `graph` is a draft: it lacks the edges of tables that have not been found yet.
std::vector<std::optional<TableShape>> find_x86_table_shapes(const Program& program,
                                                             const Graph& graph,
                                                             std::span<const BlockId> blocks);
std::vector<std::optional<TableShape>> find_aarch64_table_shapes(const Program& program,
                                                                 const Graph& graph,
                                                                 std::span<const BlockId> blocks);

}  // namespace temper::cfg
