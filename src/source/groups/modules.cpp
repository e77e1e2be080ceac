#include "source/groups/modules.h"

#include <dwarf.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>

#include "profile/bolt/text.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::source::groups {
namespace {

using Units = std::vector<dwarf::UnitId>;

// A little above GCC's peak memory at -O2 -g: see docs/performance/groups.md.
constexpr uint64_t kBaseMemoryOfC = uint64_t{48} << 20;
constexpr uint64_t kBaseMemoryOfCpp = uint64_t{192} << 20;
constexpr uint64_t kMemoryPerCodeByte = 1024;
// Far above any compiler's use, and low enough that sums cannot overflow.
constexpr uint64_t kMostKibibytes = uint64_t{1} << 30;

// Inlining an allocator defeats replacing it, and bloats every caller.
constexpr std::array kAllocatorFiles{"dlmalloc*", "jemalloc*", "mimalloc*",         "rpmalloc*",
                                     "snmalloc*", "tcmalloc*", "debugallocation.cc"};
constexpr std::array<std::string_view, 2> kAllocatorSymbols{"malloc", "_Znwm"};

Language language_of(uint16_t code) {
  constexpr uint16_t kCpp17 = 0x2a;
  constexpr uint16_t kCpp20 = 0x2b;
  constexpr uint16_t kC17 = 0x2c;
  switch (code) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case kC17:
      return Language::C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case kCpp17:
    case kCpp20:
      return Language::Cpp;
    default:
      return Language::Other;
  }
}

// The build and the compiler may reach one file through different links.
std::string without_links(const std::string& path) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, error);
  return error ? path : real.native();
}

bool matches(const std::string& path, const std::string& pattern) {
  return fnmatch(pattern.c_str(), path.c_str(), 0) == 0 ||
         fnmatch(("*/" + pattern).c_str(), path.c_str(), 0) == 0;
}

void add_command(Module& module, const CompileCommand& command, Record record) {
  if (module.record == Record::None) {
    module.record = record;
    module.directory = command.directory;
    module.options = command.options;
  } else if (module.options != command.options) {
    module.record = Record::Conflicting;
  }
  const auto place = std::ranges::lower_bound(module.targets, command.target);
  if (!command.target.empty() && (place == module.targets.end() || *place != command.target)) {
    module.targets.insert(place, command.target);
  }
}

class ModuleFinder {
 public:
  ModuleFinder(const cfg::Program& program, const dwarf::DebugInfo& debug,
               const ModuleSources& sources)
      : program_(program), debug_(debug), sources_(sources) {
    for (const CompileCommand& command : sources.database.commands) {
      listed_[without_links(command.recorded_source)].push_back(&command);
    }
  }

  ModuleTable find() {
    std::map<std::string, Units> by_path;
    for (const dwarf::UnitId id : debug_.units()) {
      const dwarf::UnitDescription unit = debug_.describe(id);
      table_.of_unit.add(kNoModule);
      if (unit.name.empty() || unit.name.ends_with("<artificial>")) continue;
      by_path[resolve(unit.directory, unit.name)].push_back(id);
    }
    for (const auto& [path, units] : by_path) {
      const ModuleId id = table_.modules.add(describe(path, units));
      table_.of_file[path] = id;
      for (const dwarf::UnitId unit : units) table_.of_unit[unit] = id;
    }
    lengthen_shared_names();
    examine_functions();
    apply_exclusions();
    if (!sources_.memory_file.empty()) read_memory_file();
    return std::move(table_);
  }

 private:
  Module describe(const std::string& path, const Units& units) const {
    const dwarf::UnitDescription first = debug_.describe(units[0]);
    Module module{std::string(first.name), path, language_of(first.language)};
    if (const auto found = listed_.find(without_links(path)); found != listed_.end()) {
      for (const CompileCommand* command : found->second) {
        add_command(module, *command, Record::Whole);
        module.path = command->source;
      }
    } else {
      for (const dwarf::UnitId unit : units) {
        const auto recorded = find_recorded_command(program_.binary(), debug_.describe(unit));
        if (!recorded) continue;
        add_command(module, recorded->command,
                    recorded->is_whole ? Record::Whole : Record::Switches);
      }
    }
    const bool is_cpp = module.language == Language::Cpp;
    module.settings = read_settings(
        module.options, {.has_exceptions = is_cpp,
                         .char_is_signed = program_.binary().header().e_machine == EM_X86_64});
    module.memory = is_cpp ? kBaseMemoryOfCpp : kBaseMemoryOfC;
    return module;
  }

  void lengthen_shared_names() {
    absl::flat_hash_map<std::string, unsigned> uses;
    for (const Module& module : table_.modules) ++uses[module.name];
    for (Module& module : table_.modules) {
      if (uses[module.name] > 1) module.name = module.path;
    }
  }

  void examine_functions() {
    for (const cfg::FunctionId id : program_.functions().ids()) {
      const std::optional<dwarf::UnitId> unit = debug_.unit_containing(program_[id].address);
      if (!unit || table_.of_unit[*unit] == kNoModule) continue;
      Module& module = table_.modules[table_.of_unit[*unit]];
      module.memory += program_[id].size * kMemoryPerCodeByte;
      for (const elf::Symbol& symbol : program_.symbols(id)) {
        module.is_excluded |=
            sources_.excludes_allocators && std::ranges::count(kAllocatorSymbols, symbol.name) != 0;
      }
    }
  }

  bool exclude(const std::string& pattern) {
    bool matched = false;
    for (Module& module : table_.modules) {
      if (matches(module.path, pattern) || module.name == pattern) {
        module.is_excluded = matched = true;
      }
    }
    return matched;
  }

  void apply_exclusions() {
    if (sources_.excludes_allocators) {
      for (const char* pattern : kAllocatorFiles) exclude(pattern);
    }
    for (const std::string& pattern : sources_.excluded) {
      if (exclude(pattern)) continue;
      table_.warnings.push_back(fmt::format("--exclude '{}' matches no source file", pattern));
    }
  }

  void read_memory_file() {
    absl::flat_hash_map<std::string, Module*> by_name;
    for (Module& module : table_.modules) by_name[module.name] = by_name[module.path] = &module;
    const support::MappedFile file = support::MappedFile::open(sources_.memory_file);
    bool any_matched = false;
    for (profile::Lines lines(support::as_text(file.bytes()), sources_.memory_file);
         lines.next();) {
      const std::vector<std::string_view>& fields = lines.fields();
      if (fields.size() < 2) lines.fail("expected 'KIBIBYTES PATH'");
      const uint64_t kibibytes = lines.decimal(fields[0]);
      if (kibibytes > kMostKibibytes) lines.fail("over 1 TiB; the figures are in KiB");
      const std::string path(fields[1].begin(), fields.back().end());
      auto found = by_name.find(path);
      if (found == by_name.end()) found = by_name.find(without_links(path));
      if (found == by_name.end()) continue;
      found->second->memory = kibibytes << 10;
      any_matched = true;
    }
    if (!any_matched) {
      support::fail("{}: names none of the source files of {}; give each file's whole path",
                    sources_.memory_file, program_.binary().path());
    }
  }

  const cfg::Program& program_;
  const dwarf::DebugInfo& debug_;
  const ModuleSources& sources_;
  absl::flat_hash_map<std::string, std::vector<const CompileCommand*>> listed_;
  ModuleTable table_;
};

}  // namespace

ModuleTable find_modules(const cfg::Program& program, const dwarf::DebugInfo& debug,
                         const ModuleSources& sources) {
  return ModuleFinder(program, debug, sources).find();
}

}  // namespace temper::source::groups
