#include "source/groups/unity/disjoint.h"

#include <fmt/core.h>

#include <algorithm>

namespace temper::source::groups {
namespace {

// Each of these is an equivalence, so two modules can speak for their groups.
std::optional<Objection> check_alike(const Module& caller, const Module& callee) {
  if (auto objection = check_compatible(caller, callee)) return objection;
  if (caller.is_excluded) return Objection{Reason::Excluded, caller.name};
  for (const Module* module : {&caller, &callee}) {
    if (module->record != Record::Whole) return Objection{Reason::NoOptions, module->name};
  }
  if (caller.targets.empty() || caller.targets != callee.targets) return Objection{Reason::Target};
  if (auto option = first_difference(caller.options, callee.options)) {
    return Objection{Reason::Options, std::move(*option)};
  }
  return std::nullopt;
}

}  // namespace

DisjointGroups::DisjointGroups(const Modules& modules, uint64_t max_memory,
                               const elf::Binary& binary)
    : modules_(modules), max_memory_(max_memory), clashes_(modules, binary) {
  for (const ModuleId id : modules.ids()) {
    leaders_.add(id);
    groups_.add({{id}, modules[id].memory});
  }
}

std::optional<Objection> DisjointGroups::find_clash(const Group& a, const Group& b) {
  for (const ModuleId first : a.members) {
    for (const ModuleId second : b.members) {
      const auto [known, is_new] = known_clashes_.try_emplace(std::pair(first, second));
      if (is_new) known->second = clashes_.find(first, second);
      if (!known->second) continue;
      return Objection{Reason::Names, fmt::format("{} in {} and {}", *known->second,
                                                  modules_[first].name, modules_[second].name)};
    }
  }
  return std::nullopt;
}

std::optional<Objection> DisjointGroups::join(ModuleId caller, ModuleId callee) {
  if (leaders_[caller] == leaders_[callee]) return std::nullopt;
  if (auto objection = check_alike(modules_[caller], modules_[callee])) return objection;
  Group& kept = groups_[leaders_[caller]];
  Group& merged = groups_[leaders_[callee]];
  if (kept.memory + merged.memory >= max_memory_) {
    return Objection{Reason::Memory, modules_[caller].name};
  }
  if (auto objection = find_clash(kept, merged)) return objection;

  for (const ModuleId member : merged.members) leaders_[member] = leaders_[caller];
  kept.members.insert(kept.members.end(), merged.members.begin(), merged.members.end());
  kept.memory += std::exchange(merged, {}).memory;
  return std::nullopt;
}

std::vector<ModuleId> DisjointGroups::companions(ModuleId module) const {
  std::vector<ModuleId> others = groups_[leaders_[module]].members;
  std::erase(others, module);
  std::ranges::sort(others);
  return others;
}

}  // namespace temper::source::groups
