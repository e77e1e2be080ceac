#pragma once

#include <span>
#include <string>

#include "cfg/graph.h"
#include "profile/binaries.h"
#include "profile/placement.h"

namespace temper::profile {

enum class ShapeDetail : uint8_t { Names, Blocks };

// In the order of BlockShape::successors. A table's are in that of their first cases.
std::vector<cfg::EdgeId> successor_edges(const cfg::Graph& graph, cfg::BlockId block);
// By file offsets if there is a placement, else by address. The blocks are in the graph's order.
FunctionShape shape_of(const cfg::Program& program, const cfg::Graph& graph,
                       const Placement* placement);
// Those of the functions that have counts in `tracks`; nothing if the counts do not fit the code.
std::optional<std::vector<FunctionShape>> shapes_of(const cfg::Program& program,
                                                    const std::map<std::string, Track>& tracks,
                                                    std::string_view anchor, ShapeDetail detail);
// Less what compilers add to tell clones apart, and may change in any build: "f.isra.0" is "f".
std::string_view stem_of(std::string_view symbol);

// Fills in Module::functions, and Module::origin if temper wrote the binary, for each binary that
// is at hand and fits its counts.
void add_binary_functions(Profile& profile, Binaries& binaries, ShapeDetail detail,
                          std::vector<std::string>& warnings);

// After that, for a profile to be stored: warns of each named binary that it is not of, and of each
// with a large share whose functions it lacks.
void warn_of_missing_binaries(const Profile& profile, Binaries& binaries,
                              std::vector<std::string>& warnings);

// Fills in the functions of JIT code, from each process's perf-PID.map: beside `input`, or else in
// /tmp.
void add_jit_functions(Profile& profile, const std::string& input);

// Null if the module knows of no function there.
const FunctionShape* function_at(const Module& module, uint64_t offset);

}  // namespace temper::profile
