#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace temper::profile {

// What it costs to let an arc's flow differ from its estimate: convex, in four straight pieces.
//
//   least ...... low ...... estimate ...... high ......
//      slopes[0]    slopes[1]       slopes[2]   slopes[3]
struct ArcCost {
  int64_t least = 0;
  int64_t low = 0;
  int64_t estimate = 0;
  int64_t high = 0;
  // The cost of each unit further from the estimate: positive, and no less further out.
  std::array<int32_t, 4> slopes{1, 1, 1, 1};
};

// Finds the cheapest flow in which each node passes on what it receives.
class FlowNetwork {
 public:
  // Stands for everything outside.
  static constexpr uint32_t kHub = 0;

  uint32_t add_node() { return node_count_++; }
  uint32_t arc_count() const { return arcs_.size(); }
  // Arcs are numbered from 0 as they are added.
  uint32_t add_arc(uint32_t from, uint32_t to, const ArcCost& cost);

  // Every node must be on some path from the hub and back to it. Afterwards all flow is connected
  // to the hub: no loop runs without being entered.
  void solve();
  uint64_t flow(uint32_t arc) const { return arcs_[arc].flow; }

 private:
  struct Arc {
    uint32_t from;
    uint32_t to;
    int64_t flow;
    ArcCost cost;
  };
  // One way to change an arc: index 2n raises arc n, and 2n + 1 lowers it.
  struct Move {
    uint32_t head;
    int32_t cost;      // of each unit
    int64_t capacity;  // until that cost changes
  };
  struct Node {
    int64_t excess = 0;
    int64_t potential = 0;
    int64_t distance = 0;
    uint32_t search = 0;  // the last one to reach it
    uint32_t via = 0;     // the move by which that did
  };

  void prepare();
  void price(uint32_t arc);
  void apply(uint32_t move, int64_t amount);
  void start_search();
  void reach(uint32_t node, int64_t distance, uint32_t via);
  uint32_t settle_next();
  void expand(uint32_t node, bool backwards);
  uint32_t find_nearest_deficit(uint32_t source);
  void sweep(bool backwards);
  bool settle_each_excess();
  void send(uint32_t source, uint32_t sink);
  std::vector<uint32_t> cheapest_paths(bool towards_hub) const;
  void connect_loops();
  uint32_t tail_of(uint32_t move) const { return moves_[move ^ 1].head; }

  uint32_t node_count_ = 1;
  std::vector<Arc> arcs_;
  std::vector<Move> moves_;
  std::vector<Node> nodes_;
  // The moves out of node n are those of `leaving_` from first_leaving_[n] to first_leaving_[n +
  // 1].
  std::vector<uint32_t> first_leaving_;
  std::vector<uint32_t> leaving_;
  uint32_t searches_ = 0;
  size_t moves_tried_ = 0;  // since the last sweep
  size_t sweeps_ = 0;
  std::vector<std::pair<int64_t, uint32_t>> queue_;
  std::vector<uint32_t> settled_;
};

}  // namespace temper::profile
