#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"
#include "support/ids.h"

namespace temper::dwarf {

enum class UnitId : uint32_t {};
enum class FileId : uint32_t {};
enum class RoutineId : uint32_t {};
enum class ScopeId : uint32_t {};

// A place in the source. Line 0 marks code that belongs to no line.
struct Location {
  FileId file{};
  uint32_t line = 0;
  uint32_t column = 0;
  uint32_t discriminator = 0;  // as stored: each compiler packs it in its own way
};

// A function as the source declares it. Each unit that uses one has a Routine of its own for it.
struct Routine {
  std::string_view name;
  std::string_view linkage_name;  // empty in C, and for GCC's static C++ functions
  FileId file{};
  uint32_t line = 0;
  bool is_external = false;
  UnitId unit{};  // where its code was generated

  std::string_view symbol() const { return linkage_name.empty() ? name : linkage_name; }
};

// The code of one function, or of one call inlined into it. Parents come before their children.
struct Scope {
  ScopeId parent = support::kNone<ScopeId>;
  RoutineId routine{};
  Location call;  // in the parent
  // Where an inlined call starts, if the compiler says so, and at which of that address's rows.
  uint64_t entry = 0;
  uint32_t entry_view = 0;
  // For a function: everything inlined into it has an id between its own and this.
  ScopeId last_inlined{};

  bool is_inlined() const { return parent != support::kNone<ScopeId>; }
};

// A row of the line table. GCC also marks statements that have no code of their own, with size 0.
struct Row {
  uint64_t address = 0;
  uint32_t size = 0;
  bool is_statement = false;
  Location location;
};

struct ScopeSpan {
  support::AddressRange range;
  ScopeId innermost{};
};

// One level of an inline stack.
struct Frame {
  const Routine* routine = nullptr;  // null where only a line is known, as in assembly
  Location location;
};

// Where some of a binary's code came from. Names stay valid as long as the DebugInfo does.
struct SourceMap {
  // Whole paths, each once. The first is empty, for locations that name no file.
  support::IdVector<FileId, std::string> files{1};
  support::IdVector<RoutineId, Routine> routines;
  support::IdVector<ScopeId, Scope> scopes;
  // Both in address order, without overlaps.
  std::vector<ScopeSpan> spans;
  std::vector<Row> rows;

  // The row that covers `address`, or null.
  const Row* row_at(uint64_t address) const;
  // The rows that cover any of `range` or stand inside it.
  std::span<const Row> rows_in(support::AddressRange range) const;
  std::optional<ScopeId> scope_at(uint64_t address) const;
  // Innermost frame first; empty if the address has no row.
  std::vector<Frame> stack_at(uint64_t address) const;
};

}  // namespace temper::dwarf
