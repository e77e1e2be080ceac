// The places where a build's compiler commands can be found.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dwarf/debug_info.h"
#include "source/groups/options.h"

namespace temper::source::groups {

struct CompilationDatabase {
  std::string path;
  std::vector<CompileCommand> commands;
  // CMAKE_SOURCE_DIR, if CMake's cache lies beside the file.
  std::string source_root;
};

// `path` is a compile_commands.json, or the folder that holds one.
CompilationDatabase read_database(const std::string& path);
// The compile_commands.json beside the binary or in a folder above it.
std::optional<std::string> find_database(const std::string& binary);

struct RecordedCommand {
  CompileCommand command;
  bool is_whole = false;  // GCC leaves out the preprocessor's options
};

// From the unit's DW_AT_producer, or else from what Clang's -frecord-command-line left in `binary`.
std::optional<RecordedCommand> find_recorded_command(const elf::Binary& binary,
                                                     const dwarf::UnitDescription& unit);

}  // namespace temper::source::groups
