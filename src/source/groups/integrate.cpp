// Integrating a call from A to B acts as though B were inlined there. If A makes 30 of B's 40
// calls, then three quarters of each call from B to X now come from A, and compete as calls from A
// to X.

#include "source/groups/integrate.h"

#include <algorithm>
#include <queue>

#include "profile/binary_counts.h"

namespace temper::source::groups {
namespace {

using support::index_of;
__extension__ using Wide = unsigned __int128;

// A share below this part of all calls stays with the callee. Splitting without end would turn a
// million edges into billions, none heavy enough to matter.
constexpr unsigned kLeastShareShift = 20;

template <class Id>
uint64_t key_of(Id from, Id to) {
  return uint64_t{index_of(from)} << 32 | index_of(to);
}

class Integrator {
 public:
  Integrator(const CallGraph& graph, Policy& policy)
      : graph_(graph), policy_(policy), vertices_(graph.nodes.size()) {
    edge_between_.reserve(graph.calls.size());
    for (const Call& call : graph.calls) {
      result_.all_calls = profile::checked_sum(result_.all_calls, call.count);
      add_weight(call);
    }
    least_share_ = std::max<uint64_t>(result_.all_calls >> kLeastShareShift, 1);
  }

  Grouping run(double cutoff) {
    for (const InlinedCall& call : graph_.inlined) {
      admit(graph_.nodes[call.caller].module, call.module, 0, &Policy::keep);
    }
    const long double goal = static_cast<long double>(result_.all_calls) * cutoff;
    while (cutoff >= 1 || result_.integrated_calls < goal) {
      const std::optional<Call> call = take_heaviest();
      if (!call) break;
      if (!is_allowed(*call)) continue;
      pass_up(*call);
      result_.integrated.push_back(*call);
      result_.integrated_calls += call->count;
    }
    std::ranges::stable_sort(result_.refusals, std::greater(), &Refusal::count);
    return std::move(result_);
  }

 private:
  struct Vertex {
    std::vector<uint32_t> edges;  // that leave it
    uint64_t heaviest = 0;        // no edge that leaves it weighs more
    uint64_t incoming = 0;
  };

  // An edge as it was when queued: it may have grown lighter since.
  struct Queued {
    uint64_t count;
    uint64_t key;
    uint32_t edge;

    bool operator<(const Queued& other) const {
      return count != other.count ? count < other.count : key > other.key;
    }
  };

  void enqueue(uint32_t index) {
    const Call& edge = edges_[index];
    queue_.push({edge.count, key_of(edge.caller, edge.callee), index});
  }

  void add_weight(const Call& call) {
    const auto [found, is_new] =
        edge_between_.try_emplace(key_of(call.caller, call.callee), edges_.size());
    Vertex& caller = vertices_[call.caller];
    if (is_new) {
      edges_.push_back({call.caller, call.callee});
      caller.edges.push_back(found->second);
    }
    caller.heaviest = std::max(caller.heaviest, edges_[found->second].count += call.count);
    vertices_[call.callee].incoming += call.count;
    enqueue(found->second);
  }

  std::optional<Call> take_heaviest() {
    while (!queue_.empty()) {
      const Queued top = queue_.top();
      queue_.pop();
      Call& edge = edges_[top.edge];
      if (edge.count == 0) continue;
      if (edge.count == top.count) {
        return Call{edge.caller, edge.callee, std::exchange(edge.count, 0)};
      }
      enqueue(top.edge);
    }
    return std::nullopt;
  }

  bool is_allowed(const Call& call) {
    const Node& callee = graph_.nodes[call.callee];
    if (callee.is_in_header) return true;
    return admit(graph_.nodes[call.caller].module, callee.module, call.count, &Policy::join);
  }

  bool admit(ModuleId caller, ModuleId callee, uint64_t count, decltype(&Policy::join) ask) {
    if (caller == kNoModule || callee == kNoModule) return false;
    if (caller == callee) return true;
    auto refused = refusal_between_.find(key_of(caller, callee));
    if (refused == refusal_between_.end()) {
      std::optional<Objection> objection = (policy_.*ask)(caller, callee);
      if (!objection) return true;
      refused = refusal_between_.emplace(key_of(caller, callee), result_.refusals.size()).first;
      result_.refusals.push_back({caller, callee, std::move(*objection)});
    }
    result_.refusals[refused->second].count += count;
    return false;
  }

  // Refused calls still count among the callee's, since it goes on running for them.
  void pass_up(const Call& call) {
    Vertex& callee = vertices_[call.callee];
    const uint64_t entries = callee.incoming;
    callee.incoming -= call.count;
    const auto share_of = [&](uint64_t weight) -> uint64_t {
      const Wide product = Wide{weight} * call.count;
      return product < Wide{least_share_} * entries ? 0 : product / entries;
    };
    if (share_of(callee.heaviest) == 0) return;
    callee.heaviest = 0;
    for (const uint32_t index : callee.edges) {
      const Call moved{call.caller, edges_[index].callee, share_of(edges_[index].count)};
      callee.heaviest = std::max(callee.heaviest, edges_[index].count -= moved.count);
      if (moved.count == 0) continue;
      vertices_[moved.callee].incoming -= moved.count;
      if (moved.callee != moved.caller) add_weight(moved);
    }
  }

  const CallGraph& graph_;
  Policy& policy_;
  support::IdVector<NodeId, Vertex> vertices_;
  std::vector<Call> edges_;
  absl::flat_hash_map<uint64_t, uint32_t> edge_between_;
  absl::flat_hash_map<uint64_t, uint32_t> refusal_between_;
  std::priority_queue<Queued> queue_;
  uint64_t least_share_ = 1;
  Grouping result_;
};

}  // namespace

Grouping integrate(const CallGraph& graph, size_t module_count, double cutoff, Policy& policy) {
  Grouping grouping = Integrator(graph, policy).run(cutoff);
  for (const ModuleId id : support::IdRange(ModuleId{}, module_count)) {
    grouping.companions.add(policy.companions(id));
  }
  return grouping;
}

}  // namespace temper::source::groups
