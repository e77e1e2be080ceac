#pragma once

// The names that a compiler knows the binary's functions by.

#include "cfg/program.h"
#include "dwarf/debug_info.h"
#include "profile/counted_function.h"
#include "source/model.h"

namespace temper::source {

// A function with its name, aliases, address and first run, and no counts. Of several symbols, the
// compiler knows the one that it `declared` in its debug information.
Function describe_function(const cfg::Program& program, const profile::CountedFunction& counted,
                           std::string_view declared);

// The calls made by the instruction at `site`.
std::span<const profile::CallCount> calls_at(const profile::CountedFunction& function,
                                             uint64_t site);
void add_targets(const cfg::Program& program, std::span<const profile::CallCount> calls,
                 Tally& tally);

// For Profile::symbols.
std::vector<std::string_view> list_symbols(const cfg::Program& program);
// Those of them, sorted, that may have run although the exact counts do not say so. With `debug`,
// only those that it covers.
std::vector<std::string_view> partial_symbols(const cfg::Program& program,
                                              const profile::BinaryCounts& counts,
                                              const dwarf::DebugInfo* debug = nullptr);

}  // namespace temper::source
