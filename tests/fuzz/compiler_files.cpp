// GCC's and LLVM's source profiles, and the text that `groups` reads. The input's first byte says
// which it is.

#include "harness.h"
#include "source/files.h"
#include "source/groups/unity/clashes.h"
#include "source/summary.h"

namespace temper::fuzz {
namespace {

using namespace source::groups;
using support::Bytes;

void try_source_profile(Bytes input) {
  write_file("profile", input);
  const std::string paths[] = {"profile", "profile"};
  constexpr double kWeights[] = {1, 3};
  const source::ProfileFile sum = source::merge(paths, kWeights);
  source::summarize(sum.profile);
  source::write_profile(sum.profile, sum.format);
}

void try_build_records(const cfg::Program& program, Bytes input) {
  static const auto kDebug = dwarf::DebugInfo::require(program.binary(), std::nullopt);
  write_files(input, {"compile_commands.json", "flags.rsp", "CMakeCache.txt", "memory"});
  const CompilationDatabase database = read_database(".");
  for (const CompileCommand& command : database.commands) {
    read_settings(command.options, {});
    first_difference(command.options, database.commands[0].options);
  }
  find_modules(program, kDebug, {database, "memory"});
}

void try_sources(const cfg::Program& program, Bytes input) {
  write_files(input, {"a.cpp", "b.cpp", "shared.h"});
  Modules modules;
  const ModuleId a = modules.add({"a.cpp", "a.cpp", Language::Cpp});
  const ModuleId b = modules.add({"b.cpp", "b.cpp", Language::Cpp});
  ClashFinder(modules, program.binary()).find(a, b);
}

}  // namespace

void try_input(Bytes input) {
  static const cfg::Program kProgram(elf::Binary::open("app"));
  if (input[0] == 'P') try_source_profile(input.subspan(1));
  if (input[0] == 'B') try_build_records(kProgram, input.subspan(1));
  if (input[0] == 'S') try_sources(kProgram, input.subspan(1));
}

}  // namespace temper::fuzz
