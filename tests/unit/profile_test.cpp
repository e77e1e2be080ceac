#include "profile/profile.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>
#include <zlib.h>
#include <zstd.h>

#include <random>

#include "profile/events.h"
#include "profile/flow/network.h"
#include "profile/recording/address_space.h"
#include "profile/stored/format.h"
#include "support/error.h"
#include "support/writer.h"

namespace temper::profile {
namespace {

// Each test draws its whole case from one seed.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}
  uint64_t below(uint64_t limit) { return engine_() % limit; }

 private:
  std::mt19937_64 engine_;
};

TEST(AddressSpace, AgreesWithAnArrayAndLeavesCopiesAlone) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    constexpr uint64_t kSize = 200;
    Dice dice(seed);
    std::vector<std::pair<AddressSpace, std::vector<Location>>> states{
        {{}, std::vector<Location>(kSize)}};
    for (uint64_t step = 1; step < 40; ++step) {
      auto [space, expected] =
          states[dice.below(2) == 0 ? dice.below(states.size()) : states.size() - 1];
      const uint64_t start = dice.below(kSize);
      const Mapping mapping{start, 1 + dice.below(std::min<uint64_t>(50, kSize - start)),
                            1000 * step};
      space.map(mapping);
      for (uint64_t at = start; at < mapping.end(); ++at) expected[at] = mapping.location_of(at);
      states.emplace_back(space, expected);
    }
    for (const auto& [space, expected] : states) {
      std::vector<Location> found(kSize);
      for (uint64_t at = 0; at < kSize; ++at) {
        if (const Mapping* mapping = space.find(at)) found[at] = mapping->location_of(at);
      }
      RC_ASSERT(found == expected);
    }
  }));
}

struct TestArc {
  uint32_t from;
  uint32_t to;
  ArcCost cost;

  int64_t price(int64_t flow) const {
    const auto beyond = [](int64_t a, int64_t b) { return std::max<int64_t>(a - b, 0); };
    return beyond(cost.low, flow) * (cost.slopes[0] - cost.slopes[1]) +
           beyond(cost.estimate, flow) * cost.slopes[1] +
           beyond(flow, cost.estimate) * cost.slopes[2] +
           beyond(flow, cost.high) * (cost.slopes[3] - cost.slopes[2]);
  }
};

// A ring through the hub, and random arcs across it. With `ring_least` above 0 all flow is
// connected.
std::vector<TestArc> random_arcs(Dice& dice, uint32_t nodes, int64_t ring_least) {
  std::vector<TestArc> arcs;
  for (uint32_t index = 0; index < 3 * nodes; ++index) {
    const bool in_ring = index < nodes;
    ArcCost cost{.least = in_ring ? ring_least : 0};
    const uint64_t spread = in_ring && ring_least == 0 ? 1 : 20;
    cost.low = cost.least + dice.below(spread);
    cost.estimate = cost.low + dice.below(spread);
    cost.high = cost.estimate + dice.below(spread);
    cost.slopes[0] = (cost.slopes[1] = 1 + dice.below(50)) + dice.below(50);
    cost.slopes[3] = (cost.slopes[2] = 1 + dice.below(50)) + dice.below(50);
    const uint32_t from = in_ring ? index : dice.below(nodes);
    arcs.push_back(
        {from, static_cast<uint32_t>((in_ring ? from + 1 : dice.below(nodes)) % nodes), cost});
  }
  return arcs;
}

std::vector<int64_t> solve_balanced(const std::vector<TestArc>& arcs, uint32_t nodes) {
  FlowNetwork network;
  for (uint32_t node = 1; node < nodes; ++node) network.add_node();
  for (const TestArc& arc : arcs) network.add_arc(arc.from, arc.to, arc.cost);
  network.solve();
  std::vector<int64_t> flows;
  std::vector<int64_t> excess(nodes);
  for (const TestArc& arc : arcs) {
    flows.push_back(network.flow(flows.size()));
    EXPECT_GE(flows.back(), arc.cost.least);
    excess[arc.from] -= flows.back();
    excess[arc.to] += flows.back();
  }
  EXPECT_EQ(excess, std::vector<int64_t>(nodes));
  return flows;
}

// A flow is the cheapest if no cycle of changes makes it cheaper, which Bellman-Ford would find.
bool is_cheapest(const std::vector<TestArc>& arcs, const std::vector<int64_t>& flows,
                 uint32_t nodes) {
  std::vector<int64_t> distances(nodes);
  for (uint32_t round = 0; round <= nodes; ++round) {
    const std::vector<int64_t> before = distances;
    for (size_t index = 0; index < arcs.size(); ++index) {
      const TestArc& arc = arcs[index];
      const int64_t flow = flows[index];
      const auto relax = [&](uint32_t from, uint32_t to, int64_t changed) {
        distances[to] =
            std::min(distances[to], distances[from] + arc.price(changed) - arc.price(flow));
      };
      relax(arc.from, arc.to, flow + 1);
      if (flow > arc.cost.least) relax(arc.to, arc.from, flow - 1);
    }
    if (distances == before) return true;
  }
  return false;
}

TEST(FlowNetwork, FindsTheCheapestBalancedFlow) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Dice dice(seed);
    const uint32_t nodes = 2 + dice.below(20);
    const std::vector<TestArc> arcs = random_arcs(dice, nodes, 1);
    RC_ASSERT(is_cheapest(arcs, solve_balanced(arcs, nodes), nodes));
  }));
}

TEST(FlowNetwork, StaysExactWhereItSweeps) {
  constexpr uint32_t kNodes = 2000;
  Dice dice(1);
  const std::vector<TestArc> arcs = random_arcs(dice, kNodes, 1);
  EXPECT_TRUE(is_cheapest(arcs, solve_balanced(arcs, kNodes), kNodes));
}

TEST(FlowNetwork, LeavesNoFlowCutOffFromTheHub) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    Dice dice(seed);
    const uint32_t nodes = 2 + dice.below(20);
    std::vector<TestArc> arcs = random_arcs(dice, nodes, 0);
    arcs.resize(nodes + dice.below(nodes));
    const std::vector<int64_t> flows = solve_balanced(arcs, nodes);
    std::set<uint32_t> reached{FlowNetwork::kHub};
    for (size_t step = 0; step < nodes * arcs.size(); ++step) {
      const size_t index = step % arcs.size();
      if (flows[index] > 0 && reached.contains(arcs[index].from)) reached.insert(arcs[index].to);
    }
    for (size_t index = 0; index < arcs.size(); ++index) {
      RC_ASSERT(flows[index] == 0 || reached.contains(arcs[index].from));
    }
  }));
}

Profile random_profile(uint64_t seed) {
  Dice dice(seed);
  const auto address = [&] { return dice.below(3) << 62 | dice.below(6); };
  const auto count = [&] { return 1 + dice.below(1000); };
  Profile profile{.lost_samples = dice.below(3)};
  for (uint64_t left = dice.below(4); left != 0; --left) {
    BinaryCounts counts{.has_mispredict_flags = dice.below(2) == 0};
    for (uint64_t rows = dice.below(6); rows != 0; --rows) {
      const uint64_t at = address();
      counts.branches.push_back(
          {dice.below(4) == 0 ? kOutside : at, address(), count(), dice.below(2)});
      counts.ranges.push_back({at, at + dice.below(3), count()});
      counts.samples.push_back({address(), count(), count()});
      counts.loose_ends.push_back({address(), rows, rows});
      counts.first_runs.push_back({address(), count()});
      counts.simulated.push_back({address(), count(), count()});
      counts.partial.push_back({at, at + 1 + dice.below(3)});
    }
    normalize(counts);
    Module module{.paths = {"/bin/" + std::to_string(dice.below(3))}, .load_bias = address()};
    module.tracks[dice.below(2) == 0 ? "cycles" : "exact"].counts = counts;
    module.functions.push_back(
        {address(),
         9,
         "f",
         "f.c",
         {{address(), 4, 1, 2, 3, 4, {1}}, {address(), 5, 6, 7, 8, 0, {0, 1}}}});
    const ModuleKey key =
        ModuleKey::of(ModuleKind::File, dice.below(2) == 0 ? "" : "ab", module.path());
    add_counts(profile, key, module);
  }
  return profile;
}

Profile sum(Profile a, Profile b) {
  add(a, std::move(b));
  return a;
}

TEST(StoredProfile, SumsAlikeInAnyOrderAndGroupingThroughFiles) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    const Profile a = random_profile(seed);
    const Profile b = random_profile(seed + 1);
    const Profile c = random_profile(seed + 2);
    const Profile reread = read_stored(write_stored(sum(c, a)), "test");
    RC_ASSERT(write_stored(sum(sum(a, b), c)) == write_stored(sum(b, reread)));
    Profile doubled = a;
    multiply(doubled, 2);
    RC_ASSERT(write_stored(doubled) == write_stored(sum(a, a)));
  }));
}

// The checksum is made right, so that the damage reaches the parser.
TEST(StoredProfile, ReadsOrRefusesAnyBody) {
  constexpr size_t kHeader = 20;
  size_t refused = 0;
  for (uint64_t seed = 0; seed < 500; ++seed) {
    Dice dice(seed);
    const std::vector<uint8_t> file = write_stored(random_profile(seed));
    std::vector<uint8_t> body(support::load<uint64_t>(&file[kHeader - 8]));
    ZSTD_decompress(body.data(), body.size(), &file[kHeader], file.size() - kHeader - 4);
    body[dice.below(body.size())] = dice.below(256);
    std::vector<uint8_t> packed(ZSTD_compressBound(body.size()));
    packed.resize(ZSTD_compress(packed.data(), packed.size(), body.data(), body.size(), 1));
    support::Writer mutant;
    mutant.bytes({file.data(), kHeader});
    mutant.bytes(packed);
    mutant.u32(crc32_z(0, mutant.view().data(), mutant.size()));
    try {
      write_stored(read_stored(mutant.view(), "test"));
    } catch (const support::Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 50);
  EXPECT_LT(refused, 450);
}

TEST(Events, TracesAreScaledToWeighAsMuchAsExactCounts) {
  const BinaryCounts exact{.evidence = Evidence::Exact, .ranges = {{0, 9, 1000}}};
  const BinaryCounts traces{.evidence = Evidence::Traces, .ranges = {{20, 29, 3}, {40, 49, 1}}};
  EXPECT_EQ(combine({{"exact", exact}}).evidence, Evidence::Exact);
  const BinaryCounts both = combine({{"exact", exact}, {"cycles", traces}});
  EXPECT_EQ(both.evidence, Evidence::Traces);
  ASSERT_EQ(both.ranges.size(), 3);
  EXPECT_EQ(both.ranges[0].count, 1000);
  EXPECT_EQ(both.ranges[1].count, 750);
  EXPECT_EQ(both.ranges[2].count, 250);
}

}  // namespace
}  // namespace temper::profile
