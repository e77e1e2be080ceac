#include <algorithm>

#include "source/convert.h"
#include "source/convert/symbols.h"
#include "source/convert/tree.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::source {
namespace {

using profile::CountedFunction;

// Below this share of the work, code without lines is not worth a warning.
constexpr double kNotableShare = 0.05;

uint64_t bytes_run(const CountedFunction& function) {
  uint64_t sum = 0;
  for (const cfg::BlockId id : function.graph.blocks.ids()) {
    sum += function.block_counts[id] * function.graph.blocks[id].size;
  }
  return sum;
}

uint64_t start_of(const CountedFunction& function) {
  return function.graph.blocks[cfg::BlockId{}].address;
}

// The indices of each unit's functions.
using UnitFunctions = std::pair<dwarf::UnitId, std::vector<size_t>>;
std::vector<UnitFunctions> group_by_unit(const dwarf::DebugInfo& debug,
                                         std::span<const CountedFunction> functions) {
  std::map<dwarf::UnitId, std::vector<size_t>> groups;
  for (size_t index = 0; index < functions.size(); ++index) {
    if (functions[index].graph.blocks.empty()) continue;
    if (const auto unit = debug.unit_containing(start_of(functions[index])))
      groups[*unit].push_back(index);
  }
  return {groups.begin(), groups.end()};
}

std::optional<dwarf::ScopeId> outermost_scope(const dwarf::SourceMap& map, uint64_t address) {
  std::optional<dwarf::ScopeId> id = map.scope_at(address);
  while (id && map.scopes[*id].is_inlined()) id = map.scopes[*id].parent;
  return id;
}

Function convert_function(const Subject& subject, std::string_view module) {
  Function function = describe_function(subject.program, subject.function,
                                        subject.routine_of(subject.root).symbol());
  function.module = module;
  function.body = build_tree(subject);
  // To GCC, a head of 0 says that the function never runs.
  function.body.head = std::max<uint64_t>(subject.function.entry_count, 1);
  return function;
}

// Fills in the unit's part of `converted`, and returns the owner of its file names. Working unit by
// unit keeps only as many line tables in memory as there are threads.
std::shared_ptr<const void> convert_unit(const cfg::Program& program, const dwarf::DebugInfo& debug,
                                         std::span<const CountedFunction> functions,
                                         const UnitFunctions& group, const LineOptions& options,
                                         std::span<Function> converted) {
  std::vector<support::AddressRange> code;
  for (const size_t index : group.second) {
    for (const cfg::FunctionId id : functions[index].graph.regions)
      code.push_back(program[id].range());
  }
  dwarf::SourceMap map = debug.map(std::move(code));
  const dwarf::UnitDescription unit = debug.describe(group.first);
  const Compiler maker = identify_compiler(unit.producer);
  // Lines count from declarations, which Clang's -gline-tables-only leaves out.
  const auto is_declared = [](const dwarf::Routine& routine) { return routine.line != 0; };
  if (maker.family == Family::Llvm && std::ranges::none_of(map.routines, is_declared)) return {};
  support::parallel_for(group.second.size(), [&](size_t member) {
    const size_t index = group.second[member];
    if (const auto root = outermost_scope(map, start_of(functions[index]))) {
      converted[index] =
          convert_function({program, functions[index], map, *root, maker, options}, unit.name);
    }
  });
  // Moving a vector leaves its strings where they are.
  return std::make_shared<std::vector<std::string>>(std::move(map.files));
}

void check_coverage(const cfg::Program& program, const dwarf::DebugInfo& debug,
                    std::span<const CountedFunction> functions, std::span<const Function> converted,
                    std::vector<std::string>& warnings) {
  double all = 0;
  double lost = 0;
  std::pair<uint64_t, cfg::FunctionId> hottest_lost;
  for (size_t i = 0; i < functions.size(); ++i) {
    const cfg::FunctionId id = functions[i].graph.function;
    if (program[id].kind == cfg::FunctionKind::PltStub) continue;
    const uint64_t weight = bytes_run(functions[i]);
    all += weight;
    if (converted[i].body.total != 0) continue;
    lost += weight;
    hottest_lost = std::max(hottest_lost, {weight, id});
  }
  if (lost != all && lost <= kNotableShare * all) return;
  const auto unit =
      lost == 0 ? std::nullopt : debug.unit_containing(program[hottest_lost.second].address);
  const bool has_only_lines =
      unit && identify_compiler(debug.describe(*unit).producer).family == Family::Llvm;
  const std::string_view missing =
      has_only_lines ? "debug information beyond line tables" : "line information";
  const std::string_view flags = has_only_lines ? "-fdebug-info-for-profiling or -g" : "-g";
  if (lost == all) {
    support::fail("{}: none of the code that ran has {}; compile it with {} and record again",
                  program.binary().path(), missing, flags);
  }
  warnings.push_back(
      fmt::format("{:.0f}% of the code that ran, such as {}, has no {}; compile it with {}",
                  100 * lost / all, program.name(hottest_lost.second), missing, flags));
}

}  // namespace

Compiler main_compiler(const dwarf::DebugInfo& debug, std::span<const CountedFunction> functions) {
  std::map<Compiler, uint64_t> weights{{Compiler{}, 0}};
  for (const auto& [unit, members] : group_by_unit(debug, functions)) {
    const Compiler compiler = identify_compiler(debug.describe(unit).producer);
    if (compiler.family == Family::Other) continue;
    for (const size_t index : members) weights[compiler] += bytes_run(functions[index]);
  }
  return std::ranges::max_element(weights, {}, [](auto& entry) { return entry.second; })->first;
}

Conversion convert_to_lines(const cfg::Program& program, const dwarf::DebugInfo& debug,
                            std::span<const CountedFunction> functions,
                            const LineOptions& options) {
  Conversion result{{.symbols = list_symbols(program)}};
  Profile& profile = result.profile;
  profile.functions.resize(functions.size());
  const std::vector<UnitFunctions> groups = group_by_unit(debug, functions);
  profile.owners = support::parallel_map(groups.size(), [&](size_t index) {
    return convert_unit(program, debug, functions, groups[index], options, profile.functions);
  });
  check_coverage(program, debug, functions, profile.functions, result.warnings);
  std::erase_if(profile.functions,
                [](const Function& f) { return f.body.total == 0 || f.name.empty(); });
  profile.sort();
  return result;
}

}  // namespace temper::source
