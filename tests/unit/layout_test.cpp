#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "passes/ext_tsp.h"
#include "profile/exact/flow_map.h"

namespace temper {
namespace {

using passes::LayoutArc;
using passes::LayoutNode;

uint32_t below(uint32_t limit) { return *rc::gen::inRange(0U, limit); }

TEST(ExtTsp, KeepsEveryBlockOnceAndTheEntryFirst) {
  EXPECT_TRUE(rc::check([] {
    std::vector<LayoutNode> nodes(1 + below(80));
    for (LayoutNode& node : nodes) node = {1 + below(200), 1.0 + below(1000)};
    std::vector<LayoutArc> arcs(below(200));
    for (LayoutArc& arc : arcs)
      arc = {below(nodes.size()), below(nodes.size()), 1.0 + below(1000), 1};

    const std::vector<uint32_t> order = passes::ext_tsp_order(nodes, arcs);
    std::vector<uint32_t> all(nodes.size());
    std::iota(all.begin(), all.end(), 0);
    RC_ASSERT(std::ranges::is_permutation(order, all));
    RC_ASSERT(order.front() == 0U);
  }));
}

TEST(ExtTsp, StraightensAScatteredPath) {
  EXPECT_TRUE(rc::check([] {
    std::vector<uint32_t> path(2 + below(60));
    std::iota(path.begin(), path.end(), 0);
    for (uint32_t i = 2; i < path.size(); ++i) std::swap(path[i], path[1 + below(i)]);
    std::vector<LayoutArc> arcs;
    for (size_t i = 1; i < path.size(); ++i) arcs.push_back({path[i - 1], path[i], 100, 1});

    RC_ASSERT(passes::ext_tsp_order(std::vector<LayoutNode>(path.size(), {16, 1600}), arcs) ==
              path);
  }));
}

TEST(ExtTsp, LetsTheLikelyArmFallThrough) {
  const std::vector<LayoutNode> diamond{{8, 800}, {8, 80}, {8, 720}, {8, 800}};
  const std::vector<LayoutArc> arcs{{0, 1, 10, 1}, {0, 2, 90, 1}, {1, 3, 10, 1}, {2, 3, 90, 1}};
  EXPECT_EQ(passes::ext_tsp_order(diamond, arcs), (std::vector<uint32_t>{0, 2, 3, 1}));
}

// A random tree, with each further arc counted and given a flow round the cycle that it closes.
TEST(FlowMap, StoredCountersDetermineEveryArc) {
  EXPECT_TRUE(rc::check([] {
    profile::FlowMap map{.node_count = 2 + below(40)};
    std::vector<uint64_t> expected;
    std::vector<uint64_t> counters;
    for (uint32_t node = 1; node < map.node_count; ++node) {
      map.arcs.push_back({below(node), node, false, 0x1000 + node, 0x1000 + node + below(9)});
      expected.push_back(0);
    }
    for (uint32_t node = 1; node < map.node_count; ++node) {
      counters.push_back(below(1000));
      for (uint32_t at = node; at != 0; at = map.arcs[at - 1].from)
        expected[at - 1] += counters.back();
      map.transfers.push_back(
          {static_cast<uint32_t>(map.arcs.size()), 0x1000 + below(99), 1 + below(9999)});
      map.arcs.push_back({node, 0, true});
      expected.push_back(counters.back());
    }

    support::Writer out;
    profile::write_flow_map(out, map);
    support::Reader in(out.view(), "test");
    const profile::FlowMap stored = profile::read_flow_map(in);
    RC_ASSERT(profile::solve_flow(stored, counters) == expected);
    RC_ASSERT(stored.transfers.back().to == map.transfers.back().to);
    RC_ASSERT(stored.arcs.front().last == map.arcs.front().last);
  }));
}

}  // namespace
}  // namespace temper
