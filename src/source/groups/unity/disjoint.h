#pragma once

#include "source/groups/policy.h"
#include "source/groups/unity/clashes.h"

namespace temper::source::groups {

// Groups for a unity build, which compiles each as one file: a module is in one group only, and
// joining two modules merges their groups.
class DisjointGroups : public Policy {
 public:
  DisjointGroups(const Modules& modules, uint64_t max_memory, const elf::Binary& binary);

  std::optional<Objection> join(ModuleId caller, ModuleId callee) override;
  // No rule can be waived, whatever link-time optimisation managed.
  std::optional<Objection> keep(ModuleId caller, ModuleId callee) override {
    return join(caller, callee);
  }
  std::vector<ModuleId> companions(ModuleId module) const override;

 private:
  struct Group {
    std::vector<ModuleId> members;
    uint64_t memory = 0;
  };

  std::optional<Objection> find_clash(const Group& a, const Group& b);

  const Modules& modules_;
  uint64_t max_memory_;
  ClashFinder clashes_;
  absl::flat_hash_map<std::pair<ModuleId, ModuleId>, std::optional<std::string>> known_clashes_;
  support::IdVector<ModuleId, ModuleId> leaders_;
  support::IdVector<ModuleId, Group> groups_;  // by leader
};

}  // namespace temper::source::groups
