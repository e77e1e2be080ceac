#pragma once

#include "source/groups/policy.h"

namespace temper::source::groups {

// Each module has a group of its own: itself and the auxiliary modules that it inlines from.
// What a module gains, every group that holds the module gains too.
class OverlappingGroups : public Policy {
 public:
  OverlappingGroups(const Modules& modules, uint64_t max_memory);

  std::optional<Objection> join(ModuleId caller, ModuleId callee) override;
  std::optional<Objection> keep(ModuleId caller, ModuleId callee) override;
  std::vector<ModuleId> companions(ModuleId module) const override;

 private:
  struct Group {
    std::vector<uint64_t> members;  // a bit for each module; empty until it is needed
    uint64_t memory = 0;
    std::vector<ModuleId> holders;  // the groups that hold this group's module, itself first
  };

  Group& open(ModuleId id);
  bool holds(ModuleId holder, ModuleId module) const;
  void add(ModuleId holder, ModuleId module);
  bool fits(ModuleId holder, ModuleId callee) const;

  const Modules& modules_;
  uint64_t max_memory_;
  support::IdVector<ModuleId, Group> groups_;
};

}  // namespace temper::source::groups
