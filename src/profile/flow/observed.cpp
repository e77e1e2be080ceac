#include "profile/flow/observed.h"

#include <absl/container/inlined_vector.h>

#include <cmath>
#include <utility>

#include "support/text.h"

namespace temper::profile {
namespace {

using cfg::BlockId;
using cfg::EdgeId;
using cfg::EdgeKind;

std::optional<EdgeId> fall_through_of(const cfg::Graph& graph, BlockId block) {
  for (const EdgeId edge : graph.edges_from(block)) {
    if (graph.edges[edge].kind == EdgeKind::FallThrough) return edge;
  }
  return std::nullopt;
}

// A stretch of blocks that lie side by side, so that one search of each list serves them all.
struct Stretch {
  support::IdRange<BlockId> blocks;
  support::AddressRange code;
  std::span<const isa::Instruction> instructions;
  uint32_t first_instruction;
};

std::vector<Stretch> stretches_of(const cfg::Graph& graph) {
  // More than alignment ever leaves between two blocks of one region.
  constexpr uint64_t kLongestPadding = 64;
  std::vector<Stretch> stretches;
  BlockId start{};
  for (const BlockId id : graph.blocks.ids()) {
    const auto next = static_cast<BlockId>(support::index_of(id) + 1);
    const cfg::Block& last = graph.blocks[id];
    if (next != graph.blocks.next_id() &&
        graph.blocks[next].address - last.range().end < kLongestPadding)
      continue;
    const cfg::Block& first = graph.blocks[start];
    const size_t count = last.first_instruction + last.instruction_count - first.first_instruction;
    stretches.push_back({{start, support::index_of(next) - support::index_of(start)},
                         {first.address, last.range().end},
                         std::span(graph.instructions).subspan(first.first_instruction, count),
                         first.first_instruction});
    start = next;
  }
  return stretches;
}

// How often each instruction of the stretch lay in a range, and how often one ended there. A range
// counts only if the code can run straight from its start to its end.
struct Coverage {
  std::vector<uint64_t> runs;
  std::vector<uint64_t> ends;
};

Coverage cover(const Stretch& stretch, std::span<const RangeCount> ranges) {
  const std::span<const isa::Instruction> code = stretch.instructions;
  Coverage coverage{std::vector<uint64_t>(code.size()), std::vector<uint64_t>(code.size())};
  size_t first = 0;
  size_t furthest = 0;
  for (const RangeCount& range : ranges) {
    while (first + 1 < code.size() && code[first].address < range.first) ++first;
    if (code[first].address != range.first) continue;
    furthest = std::max(furthest, first);
    while (code[furthest].address < range.last && furthest + 1 < code.size() &&
           code[furthest].may_continue()) {
      ++furthest;
    }
    const auto reachable = code.subspan(first, furthest - first);
    const auto found =
        std::ranges::lower_bound(reachable, range.last, {}, &isa::Instruction::address);
    const size_t last = first + (found - reachable.begin());
    if (code[last].address != range.last) continue;
    coverage.runs[first] += range.count;
    coverage.ends[last] += range.count;
  }
  for (size_t index = 1; index < code.size(); ++index) {
    coverage.runs[index] += coverage.runs[index - 1] - coverage.ends[index - 1];
  }
  return coverage;
}

// By target address.
using Jump = std::pair<uint64_t, EdgeId>;
using Jumps = absl::InlinedVector<Jump, 1>;

Jumps jumps_from(const cfg::Graph& graph, BlockId block) {
  Jumps jumps;
  for (const EdgeId id : graph.edges_from(block)) {
    const cfg::Edge& edge = graph.edges[id];
    if (edge.kind == EdgeKind::Jump || edge.kind == EdgeKind::Table)
      jumps.emplace_back(graph.blocks[edge.to].address, id);
  }
  std::ranges::sort(jumps);
  return jumps;
}

// Returns how often the block's last instruction was taken.
uint64_t add_branches(const cfg::Graph& graph, BlockId id, std::span<const BranchCount> branches,
                      Observed& observed) {
  if (branches.empty()) return 0;
  const isa::Instruction& last = graph.last_instruction(id);
  const Jumps jumps = jumps_from(graph, id);
  uint64_t taken = 0;
  for (const BranchCount& branch : branches) {
    const isa::Instruction* source =
        branch.from == last.address ? &last : graph.instruction_at(branch.from);
    if (source == nullptr || !source->is_branch()) continue;
    // A direct branch that seems to leave the binary was interrupted.
    const bool is_direct = source->is_direct_jump() || source->flow == isa::Flow::Call;
    if (is_direct && branch.to == kOutside) continue;
    if (source == &last) taken += branch.count;
    if (source->is_call()) {
      observed.calls.push_back({branch.from, branch.to, branch.count});
      continue;
    }
    const auto jump = std::ranges::lower_bound(jumps, branch.to, {}, &Jump::first);
    if (jump != jumps.end() && jump->first == branch.to) {
      observed.edges[jump->second] += branch.count;
      continue;
    }
    observed.blocks[id].leaving += branch.count;
    const bool stays_inside =
        branch.to != graph.blocks.front().address && graph.block_containing(branch.to);
    if (source->flow != isa::Flow::Return && !stays_inside) {
      observed.calls.push_back({branch.from, branch.to, branch.count});
    }
  }
  return taken;
}

// Takes the entries below `end` off the front of `list`.
template <class Entry>
std::span<const Entry> take_below(std::span<const Entry>& list, uint64_t Entry::* address,
                                  uint64_t end) {
  size_t count = 0;
  while (count < list.size() && list[count].*address < end) ++count;
  return std::exchange(list, list.subspan(count)).first(count);
}

// A run ends only where a branch is taken, so that can be told where the profile lists none.
void add_implied_branch(const cfg::Graph& graph, BlockId id, uint64_t count, Observed& observed) {
  const isa::Instruction& last = graph.last_instruction(id);
  const Jumps jumps = jumps_from(graph, id);
  if (last.is_direct_jump() && !jumps.empty()) {
    observed.edges[jumps.front().second] += count;
  } else if (last.is_branch() && !last.is_call()) {
    observed.blocks[id].leaving += count;
  }
}

void add_traces(const cfg::Graph& graph, const Stretch& stretch, const BinaryCounts& counts,
                bool has_branches, Observed& observed) {
  const std::span<const RangeCount> ranges =
      within(counts.ranges, &RangeCount::first, stretch.code);
  std::span<const BranchCount> branches = within(counts.branches, &BranchCount::from, stretch.code);
  if (ranges.empty() && branches.empty()) return;
  observed.has_traces = true;
  const Coverage coverage = cover(stretch, ranges);
  for (const BlockId id : stretch.blocks) {
    const cfg::Block& block = graph.blocks[id];
    take_below(branches, &BranchCount::from, block.address);
    const uint64_t taken = add_branches(
        graph, id, take_below(branches, &BranchCount::from, block.range().end), observed);

    const size_t first = block.first_instruction - stretch.first_instruction;
    const size_t last = first + block.instruction_count - 1;
    double sum = 0;
    for (size_t index = first; index <= last; ++index) sum += coverage.runs[index];
    observed.blocks[id].first = coverage.runs[first];
    observed.blocks[id].mean = std::ceil(sum / block.instruction_count);
    if (coverage.runs[last] == 0) continue;
    // Text profiles often leave out returns and tail calls, and may have no branches at all.
    if (taken == 0 && counts.evidence != Evidence::Exact &&
        (!has_branches || graph.blocks[id].edge_count == 0)) {
      add_implied_branch(graph, id, coverage.ends[last], observed);
    }
    if (graph.last_instruction(id).flow == isa::Flow::Return) {
      observed.blocks[id].leaving = std::max(observed.blocks[id].leaving, coverage.runs[last]);
    }
    if (const std::optional<EdgeId> edge = fall_through_of(graph, id)) {
      // Exact counts may come as one range for each block, and then none crosses the edge.
      const uint64_t ended = coverage.ends[last];
      const bool is_exact = counts.evidence == Evidence::Exact;
      observed.edges[*edge] = coverage.runs[last] - (is_exact ? std::min(taken, ended) : ended);
    }
  }
}

// All of a block's instructions ran equally often, so one that draws far more samples than the rest
// is slow, as with a cache miss, and not frequent. So its share is capped.
double weigh(std::span<const SampleCount> samples, uint32_t instructions, double mean_period) {
  double total = 0;
  double most = 0;
  for (const SampleCount& sample : samples) {
    const double weight = support::ratio(sample.period, mean_period);
    total += weight;
    most = std::max(most, weight);
  }
  if (instructions < 3) return total;
  const double others = total - most;
  return others + std::min(most, 4 * others / (instructions - 1) + 2);
}

void add_samples(const cfg::Graph& graph, const Stretch& stretch, const BinaryCounts& counts,
                 double mean_period, Observed& observed) {
  std::span<const SampleCount> samples =
      within(counts.samples, &SampleCount::address, stretch.code);
  if (samples.empty()) return;
  observed.has_samples = true;
  for (const BlockId id : stretch.blocks) {
    const cfg::Block& block = graph.blocks[id];
    observed.blocks[id].samples =
        weigh(take_below(samples, &SampleCount::address, block.range().end),
              block.instruction_count, mean_period);
  }
}

}  // namespace

Observer::Observer(const BinaryCounts& counts) : counts_(counts) {
  arrivals_.reserve(counts.branches.size());
  for (const BranchCount& branch : counts.branches) arrivals_[branch.to] += branch.count;
  double samples = 0;
  double periods = 0;
  for (const SampleCount& sample : counts.samples) {
    samples += sample.count;
    periods += sample.period;
  }
  mean_period_ = support::ratio(periods, samples);
}

Observed Observer::observe(const cfg::Graph& graph) const {
  Observed observed;
  observed.blocks.resize(graph.blocks.size());
  observed.edges.resize(graph.edges.size());
  const std::vector<Stretch> stretches = stretches_of(graph);
  const bool has_branches = std::ranges::any_of(stretches, [&](const Stretch& stretch) {
    return !within(counts_.branches, &BranchCount::from, stretch.code).empty();
  });
  for (const Stretch& stretch : stretches) {
    add_traces(graph, stretch, counts_, has_branches, observed);
    add_samples(graph, stretch, counts_, mean_period_, observed);
  }
  if (observed.has_traces) add_arrivals(graph, has_branches, observed);
  std::ranges::sort(observed.calls, {},
                    [](const CallCount& call) { return std::pair(call.site, call.target); });
  return observed;
}

// What reached a block by none of its edges came from elsewhere. After a call that is the return,
// which completes the edge from the call's block.
void Observer::add_arrivals(const cfg::Graph& graph, bool has_branches, Observed& observed) const {
  support::IdVector<BlockId, uint64_t> jumped(graph.blocks.size());
  support::IdVector<BlockId, EdgeId> fall_into(graph.blocks.size(), support::kNone<EdgeId>);
  for (const EdgeId id : graph.edges.ids()) {
    const cfg::Edge& edge = graph.edges[id];
    if (edge.kind == EdgeKind::FallThrough) {
      fall_into[edge.to] = id;
    } else {
      jumped[edge.to] += observed.edges[id];
    }
  }
  for (const BlockId id : graph.blocks.ids()) {
    const auto arrived = arrivals_.find(graph.blocks[id].address);
    const EdgeId fall = fall_into[id];
    const bool has_fall = fall != support::kNone<EdgeId>;
    uint64_t extra = arrived == arrivals_.end() ? 0 : arrived->second;
    const bool follows_call = has_fall && graph.last_instruction(graph.edges[fall].from).is_call();
    // A run that starts here shows an arrival, which a text profile may not list.
    if (counts_.evidence == Evidence::Exact || id == BlockId{} || follows_call || !has_branches) {
      extra =
          std::max(extra, surplus(observed.blocks[id].first, has_fall ? observed.edges[fall] : 0));
    }
    extra = surplus(extra, jumped[id]);
    if (extra == 0) continue;
    if (follows_call) {
      observed.edges[fall] += extra;
    } else {
      observed.blocks[id].entering = extra;
    }
  }
}

}  // namespace temper::profile
