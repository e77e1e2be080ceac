// Minimum-cost flow by successive shortest paths. Starting from the estimates rather than from
// nothing leaves only their small, local disagreements to settle, and each search stops at the
// nearest node that lacks flow. So the work follows the disagreements, not the function's size.
#include "profile/flow/network.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace temper::profile {
namespace {

constexpr int64_t kUnlimited = INT64_MAX;
constexpr uint32_t kNothing = UINT32_MAX;

}  // namespace

uint32_t FlowNetwork::add_arc(uint32_t from, uint32_t to, const ArcCost& cost) {
  arcs_.push_back({from, to, cost.estimate, cost});
  return arcs_.size() - 1;
}

void FlowNetwork::solve() {
  prepare();
  while (!settle_each_excess()) {
    sweep(true);
    sweep(false);
    moves_tried_ = 0;
    ++sweeps_;
  }
  connect_loops();
}

// Gives up once the searches have cost more than a sweep would. It waits longer each time, so it
// finishes even where sweeps are no help.
bool FlowNetwork::settle_each_excess() {
  const size_t patience = 20'000 + moves_.size() * (2 + sweeps_ / 16);
  for (uint32_t source = node_count_; source-- > 0;) {
    while (nodes_[source].excess > 0) {
      if (moves_tried_ > patience) return false;
      const uint32_t sink = find_nearest_deficit(source);
      if (sink == kNothing) break;
      send(source, sink);
    }
  }
  return true;
}

void FlowNetwork::prepare() {
  nodes_.resize(node_count_);
  moves_.resize(2 * arcs_.size());
  first_leaving_.assign(node_count_ + 1, 0);
  for (uint32_t index = 0; index < arcs_.size(); ++index) {
    const Arc& arc = arcs_[index];
    nodes_[arc.from].excess -= arc.flow;
    nodes_[arc.to].excess += arc.flow;
    ++first_leaving_[arc.from];
    ++first_leaving_[arc.to];
    price(index);
  }
  std::partial_sum(first_leaving_.begin(), first_leaving_.end(), first_leaving_.begin());
  leaving_.resize(moves_.size());
  for (uint32_t move = moves_.size(); move-- > 0;) leaving_[--first_leaving_[tail_of(move)]] = move;
}

void FlowNetwork::price(uint32_t index) {
  const Arc& arc = arcs_[index];
  const ArcCost& cost = arc.cost;
  const std::array bounds{cost.least, cost.low, cost.estimate, cost.high, kUnlimited};
  const auto slope = [&](size_t piece) {
    return piece < 2 ? -cost.slopes[piece] : cost.slopes[piece];
  };
  size_t above = 0;
  while (arc.flow >= bounds[above + 1]) ++above;
  size_t below = above;
  while (below > 0 && arc.flow <= bounds[below]) --below;
  moves_[2 * size_t{index}] = {arc.to, slope(above), bounds[above + 1] - arc.flow};
  moves_[2 * size_t{index} + 1] = {arc.from, -slope(below), arc.flow - bounds[below]};
}

void FlowNetwork::apply(uint32_t move, int64_t amount) {
  arcs_[move / 2].flow += move % 2 == 0 ? amount : -amount;
  price(move / 2);
}

// The next four are Dijkstra's algorithm, on costs that the potentials keep from being negative.
void FlowNetwork::start_search() {
  ++searches_;
  settled_.clear();
  queue_.clear();
}

void FlowNetwork::reach(uint32_t node, int64_t distance, uint32_t via) {
  Node& reached = nodes_[node];
  if (reached.search == searches_ && reached.distance <= distance) return;
  reached.search = searches_;
  reached.distance = distance;
  reached.via = via;
  queue_.emplace_back(distance, node);
  std::ranges::push_heap(queue_, std::greater());
}

uint32_t FlowNetwork::settle_next() {
  while (!queue_.empty()) {
    std::ranges::pop_heap(queue_, std::greater());
    const auto [distance, node] = queue_.back();
    queue_.pop_back();
    if (distance == nodes_[node].distance) return settled_.emplace_back(node);
  }
  return kNothing;
}

void FlowNetwork::expand(uint32_t node, bool backwards) {
  moves_tried_ += first_leaving_[node + 1] - first_leaving_[node];
  for (uint32_t slot = first_leaving_[node]; slot < first_leaving_[node + 1]; ++slot) {
    const uint32_t next = moves_[leaving_[slot]].head;
    const uint32_t move = leaving_[slot] ^ (backwards ? 1 : 0);
    if (moves_[move].capacity == 0) continue;
    const int64_t drop = nodes_[node].potential - nodes_[next].potential;
    reach(next, nodes_[node].distance + moves_[move].cost + (backwards ? -drop : drop), move);
  }
}

uint32_t FlowNetwork::find_nearest_deficit(uint32_t source) {
  start_search();
  reach(source, 0, kNothing);
  uint32_t node = settle_next();
  for (; node != kNothing && nodes_[node].excess >= 0; node = settle_next()) expand(node, false);
  if (node == kNothing) return node;
  for (const uint32_t each : settled_)
    nodes_[each].potential += nodes_[each].distance - nodes_[node].distance;
  return node;
}

// Around a switch of thousands of cases every search would cross the whole function. A sweep is one
// search that serves all nodes: each excess moves towards its nearest deficit (backwards), or each
// deficit towards its nearest excess, and those that meet on the way cancel.
void FlowNetwork::sweep(bool backwards) {
  const int64_t sign = backwards ? -1 : 1;
  start_search();
  for (uint32_t node = 0; node < node_count_; ++node) {
    if (sign * nodes_[node].excess > 0) reach(node, 0, kNothing);
  }
  for (uint32_t node = settle_next(); node != kNothing; node = settle_next())
    expand(node, backwards);
  for (auto each = settled_.rbegin(); each != settled_.rend(); ++each) {
    Node& node = nodes_[*each];
    node.potential += sign * (node.distance - nodes_[settled_.back()].distance);
    if (node.via == kNothing || sign * node.excess >= 0) continue;
    const int64_t amount = std::min(-sign * node.excess, moves_[node.via].capacity);
    nodes_[tail_of(node.via)].excess -= amount;
    nodes_[moves_[node.via].head].excess += amount;
    apply(node.via, amount);
  }
}

void FlowNetwork::send(uint32_t source, uint32_t sink) {
  int64_t amount = std::min(nodes_[source].excess, -nodes_[sink].excess);
  for (uint32_t node = sink; node != source; node = tail_of(nodes_[node].via)) {
    amount = std::min(amount, moves_[nodes_[node].via].capacity);
  }
  for (uint32_t node = sink; node != source; node = tail_of(nodes_[node].via)) {
    apply(nodes_[node].via, amount);
  }
  nodes_[source].excess -= amount;
  nodes_[sink].excess += amount;
}

// For each node, the arc next to it on its cheapest path from the hub, or to the hub.
std::vector<uint32_t> FlowNetwork::cheapest_paths(bool towards_hub) const {
  std::vector<uint32_t> arcs(node_count_, kNothing);
  std::vector<int64_t> distances(node_count_, kUnlimited);
  using Entry = std::pair<int64_t, uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  queue.emplace(distances[kHub] = 0, kHub);
  while (!queue.empty()) {
    const auto [distance, node] = queue.top();
    queue.pop();
    if (distance != distances[node]) continue;
    for (uint32_t slot = first_leaving_[node]; slot < first_leaving_[node + 1]; ++slot) {
      const uint32_t move = leaving_[slot];
      if ((move % 2 == 1) != towards_hub) continue;
      const Arc& arc = arcs_[move / 2];
      const int64_t further = distance + (arc.flow > 0 ? 1 : 1 + arc.cost.slopes[3]);
      if (const uint32_t next = moves_[move].head; further < distances[next]) {
        arcs[next] = move / 2;
        queue.emplace(distances[next] = further, next);
      }
    }
  }
  return arcs;
}

// A trace that stays inside a loop balances by itself, yet the code before and after the loop did
// run. One more unit goes from the hub to each such loop and back.
void FlowNetwork::connect_loops() {
  std::vector<bool> is_connected(node_count_);
  std::vector<uint32_t> pending;
  const auto spread_from = [&](uint32_t start) {
    is_connected[start] = true;
    for (pending.assign(1, start); !pending.empty();) {
      const uint32_t node = pending.back();
      pending.pop_back();
      for (uint32_t slot = first_leaving_[node]; slot < first_leaving_[node + 1]; ++slot) {
        const uint32_t next = moves_[leaving_[slot]].head;
        if (is_connected[next] || arcs_[leaving_[slot] / 2].flow == 0) continue;
        is_connected[next] = true;
        pending.push_back(next);
      }
    }
  };
  spread_from(kHub);
  std::vector<uint32_t> ways_in;
  std::vector<uint32_t> ways_out;
  for (const Arc& loose : arcs_) {
    if (loose.flow == 0 || is_connected[loose.from]) continue;
    if (ways_in.empty()) {
      ways_in = cheapest_paths(false);
      ways_out = cheapest_paths(true);
    }
    const uint32_t start = loose.from;
    for (uint32_t node = start; node != kHub; node = arcs_[ways_in[node]].from)
      ++arcs_[ways_in[node]].flow;
    for (uint32_t node = start; node != kHub; node = arcs_[ways_out[node]].to)
      ++arcs_[ways_out[node]].flow;
    spread_from(start);
  }
}

}  // namespace temper::profile
