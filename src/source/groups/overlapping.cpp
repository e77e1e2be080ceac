#include "source/groups/overlapping.h"

#include <bit>

namespace temper::source::groups {
namespace {

using support::index_of;

constexpr uint32_t kWordBits = 64;

// Visits the modules in `set` that `known` lacks, until `visit` returns false.
template <class Visit>
void for_each_new(const std::vector<uint64_t>& set, const std::vector<uint64_t>& known,
                  const Visit& visit) {
  for (uint32_t word = 0; word < set.size(); ++word) {
    for (uint64_t bits = set[word] & ~known[word]; bits != 0; bits &= bits - 1) {
      if (!visit(ModuleId{word * kWordBits + std::countr_zero(bits)})) return;
    }
  }
}

}  // namespace

OverlappingGroups::OverlappingGroups(const Modules& modules, uint64_t max_memory)
    : modules_(modules), max_memory_(max_memory), groups_(modules.size()) {}

OverlappingGroups::Group& OverlappingGroups::open(ModuleId id) {
  if (groups_[id].members.empty()) {
    groups_[id].members.resize(modules_.size() / kWordBits + 1);
    add(id, id);
  }
  return groups_[id];
}

bool OverlappingGroups::holds(ModuleId holder, ModuleId module) const {
  const uint64_t word = groups_[holder].members[index_of(module) / kWordBits];
  return (word >> index_of(module) % kWordBits & 1) != 0;
}

void OverlappingGroups::add(ModuleId holder, ModuleId module) {
  Group& group = groups_[holder];
  group.members[index_of(module) / kWordBits] |= uint64_t{1} << index_of(module) % kWordBits;
  group.memory += modules_[module].memory;
  groups_[module].holders.push_back(holder);
}

bool OverlappingGroups::fits(ModuleId holder, ModuleId callee) const {
  uint64_t memory = groups_[holder].memory;
  for_each_new(groups_[callee].members, groups_[holder].members, [&](ModuleId module) {
    memory += modules_[module].memory;
    return memory < max_memory_;
  });
  return memory < max_memory_;
}

std::optional<Objection> OverlappingGroups::join(ModuleId caller, ModuleId callee) {
  open(caller);
  open(callee);
  if (holds(caller, callee)) return std::nullopt;
  if (auto objection = check_compatible(modules_[caller], modules_[callee])) return objection;

  std::vector<ModuleId> gainers;
  for (const ModuleId holder : groups_[caller].holders) {
    if (holds(holder, callee)) continue;
    if (!fits(holder, callee)) return Objection{Reason::Memory, modules_[holder].name};
    gainers.push_back(holder);
  }
  for (const ModuleId holder : gainers) {
    for_each_new(groups_[callee].members, groups_[holder].members, [&](ModuleId module) {
      add(holder, module);
      return true;
    });
  }
  return std::nullopt;
}

std::optional<Objection> OverlappingGroups::keep(ModuleId caller, ModuleId callee) {
  open(caller);
  open(callee);
  if (!holds(caller, callee)) add(caller, callee);
  return std::nullopt;
}

std::vector<ModuleId> OverlappingGroups::companions(ModuleId module) const {
  const std::vector<uint64_t>& members = groups_[module].members;
  std::vector<ModuleId> others;
  for_each_new(members, std::vector<uint64_t>(members.size()), [&](ModuleId member) {
    if (member != module) others.push_back(member);
    return true;
  });
  return others;
}

}  // namespace temper::source::groups
