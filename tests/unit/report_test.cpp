#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <map>

#include "isa/decode.h"
#include "isa/details.h"
#include "report/heat/tables.h"
#include "report/viewers/call_costs.h"
#include "runtime/branch_predictor.h"

namespace temper::report {
namespace {

uint64_t below(uint64_t limit) { return *rc::gen::inRange<uint64_t>(0, limit); }

TEST(Heat, BucketsMatchTheirDefinitionAndSectionsSumToTheWhole) {
  EXPECT_TRUE(rc::check([] {
    const uint64_t size = 1 + below(100);
    const uint64_t boundary = 101 + below(400);
    profile::LoadedProfile loaded;
    std::map<uint64_t, uint64_t> expected;
    for (uint64_t left = 1 + below(20); left > 0; --left) {
      const uint64_t first = below(1000);
      const profile::RangeCount range{first, first + below(200), 1 + below(9)};
      loaded.counts.ranges.push_back(range);
      for (uint64_t i = first / size; i <= range.last / size; ++i)
        expected[i * size] += range.count;
    }
    const Heat heat = measure_heat({.sections = {{"a", {100, boundary}}, {"b", {boundary, 700}}}},
                                   loaded, {.bucket_size = size});
    std::map<uint64_t, uint64_t> found;
    for (const Bucket& bucket : heat.map.buckets) found[bucket.address] = bucket.count;
    RC_ASSERT(found == expected);
    RC_ASSERT(heat.map.coarsened(3 * size).total() == heat.map.total());

    double hotness = 0;
    for (const SectionHotness& row : section_hotness(heat)) {
      hotness += row.hotness;
      RC_ASSERT(row.utilization <= 1);
    }
    RC_ASSERT(std::abs(hotness - 1) < 1e-9);
  }));
}

TEST(Heat, CountsTheLastBucketOfTheAddressSpace) {
  profile::LoadedProfile loaded;
  loaded.counts.ranges = {{UINT64_MAX - 70, UINT64_MAX, 1}, {UINT64_MAX - 1, 3, 1}};
  const Heat heat = measure_heat({}, loaded, {});
  EXPECT_EQ(heat.map.buckets.size(), 2);
  EXPECT_EQ(heat.invalid_ranges, 1);
}

TEST(CallCosts, TheRootIncludesEverythingWhateverTheCycles) {
  EXPECT_TRUE(rc::check([] {
    std::vector<CallGraphNode> graph(2 + below(20));
    uint64_t total = 0;
    for (size_t node = 0; node < graph.size(); ++node) {
      total += graph[node].own_cost = below(1000);
      if (node != 0) graph[below(node)].calls.push_back({node, 1 + below(9)});
      graph[node].calls.push_back({1 + below(graph.size() - 1), 1 + below(9)});
    }
    estimate_call_costs(graph);
    uint64_t inclusive = graph[0].own_cost;
    for (const auto& call : graph[0].calls) inclusive += call.inclusive_cost;
    RC_ASSERT(inclusive == total);
  }));
}

TEST(BranchPredictor, MissesALoopOnlyAtItsExitOnceWarm) {
  runtime::BranchPredictor predictor;
  int misses = 0;
  for (int step = 1; step <= 100; ++step)
    misses += predictor.mispredicts(7, step % 10 != 0) ? 1 : 0;
  EXPECT_EQ(misses, 2 + 10);
}

// The words are as GNU as assembles the text.
TEST(AArch64, ClassifiesWordsThatCapstoneDoesNotKnow) {
  using enum isa::Flow;
  struct Case {
    const char* text;
    uint32_t word;
    isa::Flow flow;
    bool loads;
    bool stores;
  };
  const std::vector<Case> cases{
      {"retaa", 0xd65f0bff, Return, false, false},
      {"braa x1, x2", 0xd71f0822, IndirectJump, false, false},
      {"blraaz x3", 0xd63f087f, IndirectCall, false, false},
      {"ldraa x0, [x1]", 0xf8200420, Next, true, false},
      {"ldaddal w0, w1, [x2]", 0xb8e00041, Next, true, true},
      {"swp x0, x1, [x2]", 0xf8208041, Next, true, true},
      {"casal x0, x1, [x2]", 0xc8e0fc41, Next, true, true},
      {"casp x0, x1, x2, x3, [x4]", 0x48207c82, Next, true, true},
      {"ldapr x0, [x1]", 0xf8bfc020, Next, true, false},
      {"stlur w0, [x1, 4]", 0x99004020, Next, false, true},
      {"stxp w0, x1, x2, [x3]", 0xc8200861, Next, false, true},
      {"ld1w z0.s, p0/z, [x0]", 0xa540a000, Next, true, false},
      {"st1b z0.b, p0, [x0]", 0xe400e000, Next, false, true},
      {"add z0.s, z1.s, z2.s", 0x4a20020, Next, false, false},
      {"str q0, [x0]", 0x3d800000, Next, false, true},
      {"prfm pldl1keep, [x0]", 0xf9800000, Next, false, false},
      {"cpyfp [x0]!, [x1]!, x2!", 0x19010440, Next, true, true},
  };
  for (const Case& each : cases) {
    const support::Bytes code(reinterpret_cast<const uint8_t*>(&each.word), 4);
    EXPECT_EQ(isa::decode(isa::Arch::AArch64, code, 0)->flow, each.flow) << each.text;
    EXPECT_EQ(isa::memory_use(isa::Arch::AArch64, code).loads, each.loads) << each.text;
    EXPECT_EQ(isa::memory_use(isa::Arch::AArch64, code).stores, each.stores) << each.text;
  }
}

}  // namespace
}  // namespace temper::report
