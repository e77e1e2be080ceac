#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "source/groups/integrate.h"
#include "source/groups/overlapping.h"
#include "source/groups/unity/outline.h"

namespace temper::source::groups {
namespace {

using support::index_of;
using Edges = std::vector<std::array<uint32_t, 3>>;

// Function N lies in module N, which takes one byte to compile.
Grouping group(uint32_t size, const Edges& edges, double cutoff, uint64_t max_memory = UINT64_MAX) {
  Modules modules;
  CallGraph graph;
  for (uint32_t i = 0; i < size; ++i) {
    graph.nodes.add({.module = modules.add({.record = Record::Whole, .memory = 1})});
  }
  for (const auto [from, to, count] : edges)
    graph.calls.push_back({NodeId{from}, NodeId{to}, count});
  OverlappingGroups policy(modules, max_memory);
  return integrate(graph, size, cutoff, policy);
}

Edges integrated(const Grouping& grouping) {
  Edges edges;
  for (const Call& call : grouping.integrated) {
    edges.push_back(
        {index_of(call.caller), index_of(call.callee), static_cast<uint32_t>(call.count)});
  }
  return edges;
}

TEST(Groups, PassesCalleesUpInProportion) {
  const Grouping grouping = group(4, {{0, 2, 30}, {1, 2, 10}, {2, 3, 21}}, 1);
  EXPECT_EQ(integrated(grouping), (Edges{{0, 2, 30}, {0, 3, 15}, {1, 2, 10}, {1, 3, 6}}));
}

TEST(Groups, TiesGoToTheFirstNames) {
  EXPECT_EQ(integrated(group(4, {{1, 2, 5}, {0, 3, 5}, {0, 2, 5}}, 0.3)), (Edges{{0, 2, 5}}));
}

TEST(Groups, LaterAdditionsReachEarlierHolders) {
  // The one call from 1 to 2 is too light to be passed up to 0.
  const Grouping grouping = group(4, {{0, 1, 100}, {3, 1, 1}, {1, 2, 1}}, 1);
  EXPECT_EQ(grouping.companions[ModuleId{0}], (std::vector{ModuleId{1}, ModuleId{2}}));
}

TEST(Groups, AreClosedAndWithinTheLimit) {
  EXPECT_TRUE(rc::check([] {
    const uint32_t size = *rc::gen::inRange(2U, 80U);
    const uint64_t limit = *rc::gen::inRange(2U, 30U);
    Edges edges(*rc::gen::inRange(0U, 200U));
    for (auto& [from, to, count] : edges) {
      from = *rc::gen::inRange(0U, size);
      to = (from + *rc::gen::inRange(1U, size)) % size;
      count = *rc::gen::inRange(1U, 1000U);
    }
    const Grouping grouping = group(size, edges, 0.85, limit);
    RC_ASSERT(grouping.integrated_calls <= grouping.all_calls);
    const auto holds = [&](ModuleId holder, ModuleId module) {
      return holder == module || std::ranges::binary_search(grouping.companions[holder], module);
    };
    for (const auto [from, to, count] : integrated(grouping)) {
      RC_ASSERT(holds(ModuleId{from}, ModuleId{to}));
    }
    for (const ModuleId id : grouping.companions.ids()) {
      RC_ASSERT(grouping.companions[id].size() + 1 < limit);
      for (const ModuleId held : grouping.companions[id]) {
        for (const ModuleId next : grouping.companions[held]) RC_ASSERT(holds(id, next));
      }
    }
  }));
}

TEST(Groups, BrokenCodeDoesNotHideAnEarlierName) {
  EXPECT_TRUE(rc::check([] {
    const std::vector<std::string> pieces{
        "{",         "}",        "(",       ")",          "<",          ";",    ",",
        "=",         "*",        "\"",      "'",          "R\"",        "/*",   "\\",
        "\n",        " x ",      "::",      "enum ",      "#",          "#if ", "#else",
        "#include ", "#define ", " using ", " operator ", " namespace "};
    std::string text = "static int first;";
    for (const std::string& piece :
         *rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))) {
      text += piece;
    }
    RC_ASSERT(make_outline(text).locals.contains("first"));
  }));
}

}  // namespace
}  // namespace temper::source::groups
