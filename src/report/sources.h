#pragma once

// Names, lines and source text for addresses, with or without debug information.

#include <absl/container/node_hash_map.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cfg/program.h"
#include "dwarf/debug_info.h"
#include "profile/counted_function.h"

namespace temper::report {

// The symbol of the function that holds `address`, or words in brackets if none does.
std::string symbol_at(const cfg::Program& program, uint64_t address);

// The functions' code, fragments included.
std::vector<support::AddressRange> code_of(const cfg::Program& program,
                                           std::span<const profile::CountedFunction> functions);

// A binary's debug information, which reports can do without.
class Sources {
 public:
  explicit Sources(const cfg::Program& program);
  // Empty if there is no debug information.
  dwarf::SourceMap map(std::vector<support::AddressRange> code) const;

 private:
  std::optional<dwarf::DebugInfo> debug_info_;
};

// Where the function that starts at `address` is defined; line 0 of the empty file if unknown.
dwarf::Location place_of(const dwarf::SourceMap& sources, uint64_t address);

// Reads source files as they are asked for.
class SourceText {
 public:
  // Lines count from 1. Empty where the file or the line is missing.
  std::string_view line(const std::string& path, uint32_t number);
  // Of the files asked for so far, sorted.
  std::vector<std::string> paths() const;

 private:
  absl::node_hash_map<std::string, std::vector<std::string>> files_;
};

}  // namespace temper::report
