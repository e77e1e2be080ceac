// A workload replaces its module's usual imports, so it has to list everything: the integrated
// callees, theirs in turn, and what the profiled build inlined into any of them.

#include "source/groups/workloads.h"

#include <algorithm>

namespace temper::source::groups {
namespace {

class WorkloadFinder {
 public:
  WorkloadFinder(const CallGraph& graph, const Grouping& grouping)
      : graph_(graph),
        grouping_(grouping),
        callees_(graph.nodes.size()),
        inlined_(graph.nodes.size()),
        reached_from_(graph.nodes.size(), kNoModule),
        members_(grouping.companions.size()) {
    for (const Call& call : grouping.integrated) callees_[call.caller].push_back(call.callee);
    for (const InlinedCall& call : graph.inlined) inlined_[call.caller].push_back(&call);
    for (const NodeId id : graph.nodes.ids()) {
      if (graph.nodes[id].module != kNoModule) members_[graph.nodes[id].module].push_back(id);
    }
  }

  Workloads find() {
    Workloads workloads;
    for (const ModuleId module : members_.ids()) {
      const std::vector<NodeId>& members = members_[module];
      const auto spare = std::ranges::find_if(members, [&](NodeId id) { return is_unique(id); });
      for (const NodeId id : members) reached_from_[id] = module;
      for (const NodeId id : members) {
        std::set<std::string_view> imports = imports_of(id, module);
        const NodeId root = is_unique(id) || spare == members.end() ? id : *spare;
        if (!imports.empty()) workloads[graph_.nodes[root].names[0]].merge(imports);
      }
    }
    return workloads;
  }

 private:
  // The linker finds a root's module by its name, which other static or inline functions may share.
  bool is_unique(NodeId id) const {
    return graph_.nodes[id].is_external && !graph_.nodes[id].is_in_header;
  }

  // Leaves out what an earlier function of the module reached.
  std::set<std::string_view> imports_of(NodeId root, ModuleId module) {
    std::set<std::string_view> imports;
    for (std::vector<NodeId> pending{root}; !pending.empty();) {
      const NodeId caller = pending.back();
      pending.pop_back();
      for (const InlinedCall* call : inlined_[caller]) {
        if (call->module != module) imports.insert(call->callee);
      }
      for (const NodeId id : callees_[caller]) {
        const Node& callee = graph_.nodes[id];
        if (reached_from_[id] == module) continue;
        const bool is_in_group =
            std::ranges::binary_search(grouping_.companions[module], callee.module);
        if (!is_in_group && !(callee.is_in_header && caller != root)) continue;
        reached_from_[id] = module;
        imports.insert(callee.names.begin(), callee.names.end());
        pending.push_back(id);
      }
    }
    return imports;
  }

  const CallGraph& graph_;
  const Grouping& grouping_;
  support::IdVector<NodeId, std::vector<NodeId>> callees_;
  support::IdVector<NodeId, std::vector<const InlinedCall*>> inlined_;
  support::IdVector<NodeId, ModuleId> reached_from_;
  support::IdVector<ModuleId, std::vector<NodeId>> members_;
};

}  // namespace

Workloads find_workloads(const CallGraph& graph, const Grouping& grouping) {
  return WorkloadFinder(graph, grouping).find();
}

}  // namespace temper::source::groups
