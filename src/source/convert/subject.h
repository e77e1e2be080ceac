#pragma once

#include <optional>

#include "dwarf/source_map.h"
#include "profile/counted_function.h"
#include "source/convert.h"

namespace temper::source {

// One function of the binary, with all that it takes to turn its counts into positions.
struct Subject {
  const cfg::Program& program;
  const profile::CountedFunction& function;
  const dwarf::SourceMap& map;
  dwarf::ScopeId root;
  Compiler maker;
  LineOptions options;

  bool is_for_gcc() const { return options.reader.family == Family::Gcc; }
  const dwarf::Routine& routine_of(dwarf::ScopeId id) const {
    return map.routines[map.scopes[id].routine];
  }

  // The function's scopes have the slots from 0 to scope_count() - 1.
  size_t scope_count() const { return slot(map.scopes[root].last_inlined) + 1; }
  size_t slot(dwarf::ScopeId id) const { return support::index_of(id) - support::index_of(root); }
  bool has(dwarf::ScopeId id) const { return root <= id && id <= map.scopes[root].last_inlined; }

  Discriminator unpack(uint32_t packed) const {
    Discriminator parts = unpack_discriminator(packed, maker, options.is_flow_sensitive);
    // Each family numbers a line's blocks in its own way, and so does each release of GCC.
    if (is_for_gcc() ? maker != options.reader : maker.family != options.reader.family)
      parts.base = 0;
    return parts;
  }

  // None for a location that the reader cannot look up.
  std::optional<Position> position(const dwarf::Location& location, dwarf::ScopeId scope) const {
    constexpr uint32_t kLargestLine = 0xffff;
    const uint32_t declared = routine_of(scope).line;
    const uint32_t line = location.line - declared;
    // LLVM wraps the lines that it looks up, line 0 included.
    const bool wraps = options.reader.family == Family::Llvm;
    if (!wraps && (declared == 0 || line > kLargestLine)) return std::nullopt;
    return Position{line & kLargestLine, unpack(location.discriminator).base};
  }
};

}  // namespace temper::source
