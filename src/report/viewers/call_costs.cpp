#include "report/viewers/call_costs.h"

#include <algorithm>

namespace temper::report {
namespace {

// Callees before their callers, as far as cycles allow.
std::vector<size_t> post_order(const std::vector<CallGraphNode>& graph) {
  std::vector<bool> is_called(graph.size());
  for (const CallGraphNode& node : graph) {
    for (const auto& call : node.calls) {
      if (call.callee) is_called[*call.callee] = true;
    }
  }
  std::vector<size_t> order;
  std::vector<bool> seen(graph.size());
  std::vector<std::pair<size_t, size_t>> path;  // each node with its next call
  const auto enter = [&](size_t node) {
    if (!seen[node]) path.emplace_back(node, 0);
    seen[node] = true;
  };
  // Starting from the roots cuts each cycle at its way back in.
  for (const bool from_anywhere : {false, true}) {
    for (size_t start = 0; start < graph.size(); ++start) {
      if (from_anywhere || !is_called[start]) enter(start);
      while (!path.empty()) {
        auto& [node, next] = path.back();
        if (next == graph[node].calls.size()) {
          order.push_back(node);
          path.pop_back();
        } else if (const auto callee = graph[node].calls[next++].callee) {
          enter(*callee);
        }
      }
    }
  }
  return order;
}

}  // namespace

void estimate_call_costs(std::vector<CallGraphNode>& graph) {
  const std::vector<size_t> order = post_order(graph);
  std::vector<size_t> position(graph.size());
  for (size_t index = 0; index < order.size(); ++index) position[order[index]] = index;
  const auto carries_cost = [&](size_t caller, const CallGraphNode::Call& call) {
    return call.callee && call.count != 0 && position[*call.callee] < position[caller];
  };

  std::vector<uint64_t> calls_left(graph.size());
  for (const size_t caller : order) {
    for (const auto& call : graph[caller].calls) {
      if (carries_cost(caller, call)) calls_left[*call.callee] += call.count;
    }
  }
  // Taking each share from what is left loses nothing to rounding.
  std::vector<uint64_t> cost_left(graph.size());
  for (const size_t caller : order) {
    cost_left[caller] = graph[caller].own_cost;
    for (auto& call : graph[caller].calls) {
      if (!carries_cost(caller, call)) continue;
      const size_t callee = *call.callee;
      call.inclusive_cost =
          __uint128_t{cost_left[callee]} * call.count / std::max(calls_left[callee], call.count);
      cost_left[callee] -= call.inclusive_cost;
      calls_left[callee] -= call.count;
      cost_left[caller] += call.inclusive_cost;
    }
  }
}

}  // namespace temper::report
