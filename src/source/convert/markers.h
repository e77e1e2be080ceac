#pragma once

// GCC's line table has a row for the start of every statement, even one whose code has moved or
// gone. These markers are the best evidence of what ran, but DWARF gives them no inline stack: the
// stack at their address is that of the next instruction, which may belong to another function. So
// a marker goes to the function whose lines it lies among, and to the nearest copy of that
// function.

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "source/convert/subject.h"

namespace temper::source {

// Whether GCC made the function with markers, which takes -g and optimisation.
bool has_markers(const Subject& subject);

class MarkerScopes {
 public:
  explicit MarkerScopes(const Subject& subject);

  // Call it for a block's markers in order. `view` counts the rows before this one at its address.
  // `scopes` are those of the block's instructions, and `next` indexes the one after the marker.
  dwarf::ScopeId find(const dwarf::Row& row, uint32_t view, std::span<const dwarf::ScopeId> scopes,
                      size_t next);

 private:
  // A line that is known to be a routine's: its declaration, or a call that was inlined.
  struct OwnedLine {
    std::pair<dwarf::FileId, uint32_t> place;
    const dwarf::Routine* owner = nullptr;
  };

  const dwarf::Routine* owner_of(const dwarf::Location& location) const;
  dwarf::ScopeId enclosing(dwarf::ScopeId id, const dwarf::Routine& owner) const;

  const Subject& subject_;
  std::vector<OwnedLine> lines_;
  // By address and view.
  absl::flat_hash_map<std::pair<uint64_t, uint32_t>, dwarf::ScopeId> entries_;
  uint64_t address_ = 0;
  std::vector<dwarf::ScopeId> entered_;  // at that address so far
};

}  // namespace temper::source
