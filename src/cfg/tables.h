#pragma once

#include "cfg/regions.h"

namespace temper::cfg {

// Brings the graph's tables up to date with its blocks and edges, and with `may_grow` reads any new
// ones. True if there were some, so that the graph has to be cut again.
bool find_tables(const Program& program, const Regions& regions, bool may_grow, Graph& graph);

}  // namespace temper::cfg
