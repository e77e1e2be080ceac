#include "cli/groups/checks.h"

#include <algorithm>
#include <set>

#include "cli/groups/formats.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::cli {
namespace {

using namespace source::groups;

constexpr size_t kRefusalsShown = 5;
constexpr std::string_view kDatabaseAdvice =
    "configure with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON and name the result with "
    "--compile-commands";

void check_for_unity(const std::string& binary, const std::vector<const Module*>& ran) {
  if (std::ranges::all_of(ran, [](const Module* module) { return module->targets.empty(); })) {
    support::fail("{}: no record of which CMake targets its sources belong to; {}", binary,
                  kDatabaseAdvice);
  }
  for (const Module* module : ran) {
    if (module->path.find(".dir/Unity/unity_") == std::string::npos) continue;
    support::fail("{}: is a unity build already ({}); profile a build without groups", binary,
                  module->name);
  }
}

}  // namespace

void check_records(const std::string& binary, const Modules& modules, const CallGraph& graph,
                   bool for_unity, Console& console) {
  std::set<ModuleId> ids;
  for (const Node& node : graph.nodes) ids.insert(node.module);
  ids.erase(kNoModule);
  if (ids.empty()) {
    support::fail("{}: none of the code that ran has line information; compile it with -g", binary);
  }
  std::vector<const Module*> ran;
  std::vector<const Module*> unknown;
  for (const ModuleId id : ids) {
    ran.push_back(&modules[id]);
    if (modules[id].record == Record::None) unknown.push_back(&modules[id]);
  }
  if (unknown.size() == ran.size()) {
    support::fail(
        "{}: no record of the compiler's flags; compile with -grecord-command-line (Clang) or "
        "-grecord-gcc-switches (GCC), or name a compile_commands.json with --compile-commands",
        binary);
  }
  if (graph.calls.empty() && graph.inlined.empty()) {
    support::fail("{}: the profile holds no calls between its functions; record a longer run",
                  binary);
  }
  if (for_unity) check_for_unity(binary, ran);
  if (!unknown.empty()) {
    console.warn(fmt::format("no record of the flags of {} that ran, such as {}; those stay alone",
                             support::counted(unknown.size(), "file"), unknown[0]->name));
  }
}

void summarize_groups(const Modules& modules, const Grouping& grouping, Console& console) {
  const size_t grouped = std::ranges::count_if(
      grouping.companions, [](const std::vector<ModuleId>& others) { return !others.empty(); });
  console.note(fmt::format("grouped {} of {}; integrated {:.1f}% of {}", grouped,
                           support::counted(modules.size(), "source file"),
                           100 * support::ratio(grouping.integrated_calls, grouping.all_calls),
                           support::counted(grouping.all_calls, "call")));
  const size_t shown = std::min(grouping.refusals.size(), kRefusalsShown);
  for (const Refusal& refusal : std::span(grouping.refusals).first(shown)) {
    console.note(fmt::format("refused {:.1f}% from {} to {}: {}",
                             100 * support::ratio(refusal.count, grouping.all_calls),
                             modules[refusal.caller].name, modules[refusal.callee].name,
                             explain(refusal.objection)));
  }
  if (grouping.refusals.size() > shown) {
    console.note(fmt::format(
        "and {}", support::counted(grouping.refusals.size() - shown, "lighter refusal")));
  }
}

}  // namespace temper::cli
