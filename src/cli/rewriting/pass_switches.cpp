#include "cli/rewriting/pass_switches.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "support/error.h"

namespace temper::cli {
namespace {

std::string list_passes(bool by_default) {
  std::string list;
  for (const passes::Pass& pass : passes::optimization_passes()) {
    if (pass.is_default == by_default) list += (list.empty() ? "" : ", ") + std::string(pass.name);
  }
  return list;
}

passes::PassSet find_passes(const std::vector<std::string>& lists) {
  const std::span<const passes::Pass> all = passes::optimization_passes();
  passes::PassSet found;
  for (const std::string& list : lists) {
    for (const std::string& name : std::vector<std::string>(absl::StrSplit(list, ','))) {
      const auto pass = std::ranges::find(all, name, &passes::Pass::name);
      if (pass == all.end()) {
        throw support::UsageError(fmt::format("no pass is called '{}'; choose from {}, {}", name,
                                              list_passes(true), list_passes(false)));
      }
      found.insert(pass->name);
    }
  }
  return found;
}

}  // namespace

void PassSwitches::declare(Arguments& arguments) {
  arguments.add("--disable", &disabled_, "Do without these passes: " + list_passes(true))
      .value("PASS,...");
  arguments.add("--enable", &enabled_, "Also run these passes: " + list_passes(false))
      .value("PASS,...");
}

passes::PassSet PassSwitches::chosen() const {
  passes::PassSet passes = passes::default_passes();
  passes.merge(find_passes(enabled_));
  for (const std::string_view name : find_passes(disabled_)) passes.erase(name);
  return passes;
}

}  // namespace temper::cli
