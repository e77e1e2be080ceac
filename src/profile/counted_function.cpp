#include "profile/counted_function.h"

#include "profile/flow/graphs.h"
#include "profile/flow/infer.h"
#include "support/text.h"

namespace temper::profile {
namespace {

using cfg::BlockId;

// On their own, samples get a scale that leaves whole numbers fine enough for long blocks. Beside
// traces they get the one at which both cover as many instructions.
double instructions_per_sample(const BinaryCounts& counts) {
  constexpr double kOwnScale = 1000;
  constexpr double kBytesPerInstruction = 4;
  double samples = 0;
  for (const SampleCount& sample : counts.samples) samples += sample.count;
  if (samples == 0 || counts.ranges.empty()) return kOwnScale;
  double traced = 0;
  for (const RangeCount& range : counts.ranges) {
    traced += range.count * (1 + (range.last - range.first) / kBytesPerInstruction);
  }
  return std::max(1.0, traced / samples);
}

uint64_t mispredicts_of(const CountedFunction& function, BlockId id, const Observed& observed,
                        const BinaryCounts& counts) {
  const isa::Instruction& last = function.graph.last_instruction(id);
  const support::AddressRange site{last.address, last.end()};
  uint64_t missed = 0;
  uint64_t executed = observed.blocks[id].leaving;
  if (counts.has_mispredict_flags) {
    for (const BranchCount& branch : within(counts.branches, &BranchCount::from, site))
      missed += branch.mispredicts;
    for (const cfg::EdgeId edge : function.graph.edges_from(id)) executed += observed.edges[edge];
  } else {
    for (const PredictionCount& each : within(counts.simulated, &PredictionCount::address, site)) {
      missed = each.mispredicts;
      executed = each.executed;
    }
  }
  return missed == 0 ? 0 : share_of(function.block_counts[id], missed, executed);
}

class Counter {
 public:
  Counter(const cfg::Program& program, const BinaryCounts& counts)
      : program_(program),
        counts_(counts),
        observer_(counts),
        scale_(instructions_per_sample(counts)) {}

  CountedFunction operator()(cfg::Graph graph) const {
    CountedFunction function{std::move(graph)};
    for (const cfg::FunctionId region : function.graph.regions)
      note_region(program_[region].range(), function);
    Observed observed = observer_.observe(function.graph);
    const bool is_exact =
        counts_.evidence == Evidence::Exact && observed.has_traces && !function.is_partial;
    Flow flow = is_exact ? exact_flow(function.graph, observed)
                         : infer_flow(function.graph, observed, scale_);

    function.calls = is_exact ? observed.calls : infer_calls(function.graph, observed, flow);
    function.entry_count = flow.entry;
    function.block_counts = std::move(flow.blocks);
    function.edge_counts = std::move(flow.edges);
    if (counts_.has_mispredict_flags || !counts_.simulated.empty()) {
      for (const BlockId id : function.graph.blocks.ids()) {
        function.mispredicts.push_back(
            function.block_counts[id] == 0 ? 0 : mispredicts_of(function, id, observed, counts_));
      }
    }
    return function;
  }

 private:
  void note_region(support::AddressRange code, CountedFunction& function) const {
    for (const FirstRun& run : within(counts_.first_runs, &FirstRun::address, code)) {
      if (function.first_run == 0 || run.time < function.first_run) function.first_run = run.time;
    }
    const auto after =
        std::ranges::lower_bound(counts_.partial, code.end, {}, &support::AddressRange::begin);
    function.is_partial |= after != counts_.partial.begin() && after[-1].overlaps(code);
  }

  const cfg::Program& program_;
  const BinaryCounts& counts_;
  Observer observer_;
  double scale_;
};

}  // namespace

std::vector<CountedFunction> count_functions(const cfg::Program& program,
                                             const BinaryCounts& counts) {
  std::vector<CountedFunction> functions =
      map_graphs(program, functions_with_counts(program, counts), Counter(program, counts));
  std::erase_if(functions, [](const CountedFunction& function) {
    return std::ranges::all_of(function.block_counts, [](uint64_t count) { return count == 0; });
  });
  return functions;
}

}  // namespace temper::profile
