#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "cfg/program.h"
#include "source/groups/commands.h"
#include "support/ids.h"

namespace temper::source::groups {

enum class ModuleId : uint32_t {};
constexpr ModuleId kNoModule = support::kNone<ModuleId>;

enum class Language : uint8_t { C, Cpp, Other };

// What is known of a module's options.
enum class Record : uint8_t {
  None,
  Conflicting,  // it was compiled more than once, in different ways
  Switches,     // all but the preprocessor's
  Whole,
};

// A source file that was compiled by itself.
struct Module {
  std::string name;  // as the compiler was given it, unless another module has that name too
  std::string path;
  Language language = Language::C;
  Record record = Record::None;
  std::string directory;  // where the compiler ran
  Options options;
  Settings settings = 0;
  std::vector<std::string> targets;  // CMake's, sorted
  uint64_t memory = 0;               // bytes that compiling it takes
  bool is_excluded = false;

  bool has_options() const { return record >= Record::Switches; }
};

using Modules = support::IdVector<ModuleId, Module>;

struct ModuleSources {
  CompilationDatabase database;
  // Lines of "KiB path", to replace the estimates; empty for none.
  std::string memory_file;
  // Shell patterns, each for a whole path or its last components.
  std::vector<std::string> excluded;
  bool excludes_allocators = true;
};

struct ModuleTable {
  Modules modules;  // sorted by path
  // kNoModule for the units that link-time optimisation makes up.
  support::IdVector<dwarf::UnitId, ModuleId> of_unit;
  // By the path in the debug information.
  absl::flat_hash_map<std::string, ModuleId> of_file;
  std::vector<std::string> warnings;
};

ModuleTable find_modules(const cfg::Program& program, const dwarf::DebugInfo& debug,
                         const ModuleSources& sources);

}  // namespace temper::source::groups
