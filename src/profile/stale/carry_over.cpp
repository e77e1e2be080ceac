#include "profile/stale/carry_over.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "profile/flow/graphs.h"
#include "profile/flow/infer.h"
#include "profile/flow/range_builder.h"
#include "profile/stale/estimates.h"
#include "support/text.h"

namespace temper::profile {
namespace {

using cfg::BlockId;
using support::ratio;

// A fragment is stored on its own too, for its name.
std::vector<OldFunction> whole_functions(const std::vector<FunctionShape>& shapes) {
  absl::flat_hash_set<uint64_t> fragments;
  std::vector<OldFunction> functions;
  // As in find_adopted(), the later of two that claim each other wins.
  for (auto shape = shapes.rbegin(); shape != shapes.rend(); ++shape) {
    if (shape->blocks.empty() || !fragments.insert(shape->offset).second) continue;
    for (const BlockShape& block : shape->blocks) {
      if (block.offset - shape->offset >= shape->size) fragments.insert(block.offset);
    }
    functions.push_back({&*shape});
  }
  std::ranges::reverse(functions);
  return functions;
}

// Sums over old blocks.
struct Amounts {
  double samples = 0;
  double branches = 0;
  double bytes_run = 0;

  void add(const Amounts& more) {
    samples += more.samples;
    branches += more.branches;
    bytes_run += more.bytes_run;
  }
  void add(const BlockShape& shape, const OldBlock& block) {
    for (const SampleCount& sample : block.samples) samples += sample.count;
    for (const BranchCount& branch : block.branches) branches += branch.count;
    bytes_run += static_cast<double>(block.count) * shape.size;
  }
  double share_of(const Amounts& whole) const {
    return whole.bytes_run != 0 ? bytes_run / whole.bytes_run : ratio(samples, whole.samples);
  }
};

// Traces that run through the graph as often as the likeliest flow does.
void add_traces(const cfg::Graph& graph, const Observed& observed, BinaryCounts& counts) {
  const Flow flow = infer_flow(graph, observed, 1);
  support::IdVector<BlockId, uint64_t> entering = flow.blocks;
  support::IdVector<BlockId, uint64_t> leaving = flow.leaving;
  for (const CallCount& call : infer_calls(graph, observed, flow)) {
    counts.branches.push_back({call.site, call.target, call.count});
    const BlockId id = *graph.block_containing(call.site);
    if (!graph.instruction_at(call.site)->is_call())
      leaving[id] -= std::min(leaving[id], call.count);
  }
  RangeBuilder ranges(counts.ranges);
  for (const BlockId id : graph.blocks.ids()) {
    const isa::Instruction& last = graph.last_instruction(id);
    uint64_t onward = 0;
    for (const cfg::EdgeId edge_id : graph.edges_from(id)) {
      const cfg::Edge& edge = graph.edges[edge_id];
      const uint64_t count = flow.edges[edge_id];
      if (count == 0 || edge.kind == cfg::EdgeKind::Unwind) continue;
      entering[edge.to] -= count;
      if (edge.kind == cfg::EdgeKind::FallThrough && graph.blocks[edge.to].address == last.end() &&
          support::index_of(edge.to) == support::index_of(id) + 1) {
        onward = count;
      } else if (edge.kind != cfg::EdgeKind::FallThrough) {
        counts.branches.push_back({last.address, graph.blocks[edge.to].address, count});
      }
    }
    ranges.add(graph.blocks[id].address, last.address, flow.blocks[id], onward);
    if (leaving[id] != 0 &&
        (last.flow == isa::Flow::Return || last.flow == isa::Flow::IndirectJump)) {
      counts.branches.push_back({last.address, kOutside, leaving[id]});
    }
  }
  for (const BlockId id : graph.blocks.ids()) {
    if (id == BlockId{} || entering[id] == 0) continue;
    counts.branches.push_back({kOutside, graph.blocks[id].address, entering[id]});
  }
}

void append(BinaryCounts& into, const BinaryCounts& more) {
  std::ranges::copy(more.branches, std::back_inserter(into.branches));
  std::ranges::copy(more.ranges, std::back_inserter(into.ranges));
  std::ranges::copy(more.samples, std::back_inserter(into.samples));
  std::ranges::copy(more.first_runs, std::back_inserter(into.first_runs));
}

class TrackCarrier {
 public:
  TrackCarrier(const BinaryCounts& old, std::span<const OldFunction> functions,
               const cfg::Program& program)
      : old_(old), functions_(functions), program_(program) {}

  CarriedTrack run(double weight, CarriedOver& summary) const {
    Part sum;
    for (const Part& part : support::parallel_map(
             functions_.size(), [&](size_t index) { return carry(functions_[index]); })) {
      append(sum.counts, part.counts);
      sum.all.add(part.all);
      sum.matched.add(part.matched);
      sum.alike.add(part.alike);
    }
    add_new_callees(sum.counts);
    normalize(sum.counts);
    sum.counts.evidence = evidence_of("", sum.counts);
    summary.matched += weight * sum.matched.share_of(sum.all);
    summary.alike += weight * sum.alike.share_of(sum.all);

    // Counts outside every old function have no counterpart either.
    Amounts whole;
    for (const SampleCount& sample : old_.samples) whole.samples += sample.count;
    for (const BranchCount& branch : old_.branches) {
      if (branch.from != kOutside) whole.branches += branch.count;
    }
    const double branches = ratio(sum.matched.branches, whole.branches);
    return {std::move(sum.counts),
            whole.branches != 0 ? branches : ratio(sum.matched.samples, whole.samples), branches};
  }

 private:
  struct Part {
    BinaryCounts counts;
    Amounts all;
    Amounts matched;
    Amounts alike;
  };

  Part carry(const OldFunction& function) const {
    Part part;
    const FunctionShape& shape = *function.shape;
    const std::vector<OldBlock> blocks = count_old_blocks(shape, old_);
    std::vector<CallCount> calls;
    for (uint32_t index = 0; index < blocks.size(); ++index) {
      part.all.add(shape.blocks[index], blocks[index]);
      if (!function.counterpart || function.counterpart->blocks.new_of[index] == kNoBlock) continue;
      const Counterpart& now = *function.counterpart;
      part.matched.add(shape.blocks[index], blocks[index]);
      if (are_alike(shape.blocks[index], now.shape.blocks[now.blocks.new_of[index]])) {
        part.alike.add(shape.blocks[index], blocks[index]);
      }
      carry_samples(function, index, blocks[index], part.counts.samples);
      carry_indirect_calls(function, index, blocks[index], calls);
    }
    if (!function.counterpart) return part;
    if (const uint64_t time = first_run_of(shape, old_); time != 0) {
      part.counts.first_runs.push_back({function.counterpart->shape.offset, time});
    }
    if (part.all.bytes_run == 0) return part;
    Observed observed = estimate_from(shape, blocks, *function.counterpart);
    observed.calls = std::move(calls);
    std::ranges::stable_sort(observed.calls, {}, &CallCount::site);
    add_traces(function.counterpart->graph, observed, part.counts);
    return part;
  }

  static std::span<const isa::Instruction> new_instructions(const Counterpart& now, uint32_t old) {
    return now.graph.instructions_of(static_cast<BlockId>(now.blocks.new_of[old]));
  }

  // In a block that has changed, each goes about as far into it as it was.
  static void carry_samples(const OldFunction& function, uint32_t index, const OldBlock& block,
                            std::vector<SampleCount>& samples) {
    const BlockShape& shape = function.shape->blocks[index];
    const std::span<const isa::Instruction> code = new_instructions(*function.counterpart, index);
    for (SampleCount sample : block.samples) {
      const size_t position = (sample.address - shape.offset) * code.size() / shape.size;
      sample.address = function.counterpart->same_place(*function.shape, index, sample.address)
                           .value_or(code[position].address);
      samples.push_back(sample);
    }
  }

  // In a block that has changed, they can be placed only if it has just one.
  void carry_indirect_calls(const OldFunction& function, uint32_t index, const OldBlock& block,
                            std::vector<CallCount>& calls) const {
    const Counterpart& now = *function.counterpart;
    std::vector<uint64_t> sites;
    std::vector<uint64_t> direct_targets;
    for (const isa::Instruction& each : new_instructions(now, index)) {
      if (each.flow == isa::Flow::IndirectCall || each.flow == isa::Flow::IndirectJump) {
        sites.push_back(each.address);
      } else if (each.flow == isa::Flow::Call || each.is_direct_jump()) {
        direct_targets.push_back(each.target());
      }
    }
    if (sites.empty()) return;
    for (const BranchCount& branch : block.branches) {
      const std::optional<size_t> callee = old_function_at(functions_, branch.to);
      if (!callee && branch.to != kOutside) continue;
      const bool is_known = callee && functions_[*callee].counterpart;
      const uint64_t target = is_known ? functions_[*callee].counterpart->shape.offset : kOutside;
      if (const std::optional<uint64_t> site =
              now.same_place(*function.shape, index, branch.from)) {
        if (std::ranges::count(sites, *site) != 0) calls.push_back({*site, target, branch.count});
      } else if (sites.size() == 1 && is_known && std::ranges::count(direct_targets, target) == 0) {
        calls.push_back({sites.front(), target, branch.count});
      }
    }
  }

  // Functions that are new, or are no longer inlined, run as often as matched ones call them.
  void add_new_callees(BinaryCounts& counts) const {
    // A callee that the traces just missed has about as many calls as this.
    constexpr uint64_t kFewCalls = 3;
    absl::flat_hash_set<uint64_t> matched;
    for (const OldFunction& function : functions_) {
      if (!function.counterpart) continue;
      for (const cfg::FunctionId id : function.counterpart->graph.regions) {
        matched.insert(program_[id].address);
      }
    }
    std::map<cfg::FunctionId, uint64_t> calls;
    for (const BranchCount& branch : counts.branches) {
      if (branch.to == kOutside || matched.contains(branch.to)) continue;
      if (const auto id = program_.function_starting_at(branch.to)) calls[*id] += branch.count;
    }
    std::vector<cfg::FunctionId> callees;
    for (const auto& [id, count] : calls) {
      if (count > kFewCalls) callees.push_back(id);
    }
    const auto guess = [&](const cfg::Graph& graph) {
      BinaryCounts guessed;
      add_traces(graph, estimate_from_calls(graph, calls.at(graph.function)), guessed);
      return guessed;
    };
    for (const BinaryCounts& guessed : map_graphs(program_, callees, guess))
      append(counts, guessed);
  }

  const BinaryCounts& old_;
  std::span<const OldFunction> functions_;
  const cfg::Program& program_;
};

void weigh(const BinaryCounts& counts, std::vector<OldFunction>& functions) {
  Amounts whole;
  std::vector<Amounts> parts(functions.size());
  for (size_t index = 0; index < functions.size(); ++index) {
    const FunctionShape& shape = *functions[index].shape;
    const support::AddressRange code{shape.offset, shape.offset + shape.size};
    for (const RangeCount& range : within(counts.ranges, &RangeCount::first, code)) {
      parts[index].bytes_run += range.count * (range.last - range.first + 1.0);
    }
    for (const SampleCount& sample : within(counts.samples, &SampleCount::address, code)) {
      parts[index].samples += sample.count;
    }
    whole.add(parts[index]);
  }
  for (size_t index = 0; index < functions.size(); ++index) {
    functions[index].weight += parts[index].share_of(whole);
  }
}

}  // namespace

bool CarriedOver::is_credible() const {
  return alike >= 1.0 / 3 && 2 * functions_matched >= functions;
}

CarriedOver carry_over(const std::map<std::string, Track>& tracks,
                       const std::vector<FunctionShape>& functions, const cfg::Program& program) {
  std::vector<OldFunction> old = whole_functions(functions);
  BinaryCounts calls;
  for (const auto& [event, track] : tracks) {
    weigh(track.counts, old);
    add(calls, {.branches = track.counts.branches});
  }
  match_functions(program, calls.branches, old);

  CarriedOver carried;
  for (const OldFunction& function : old) {
    if (function.weight == 0 || function.shape->name.ends_with("@plt")) continue;
    ++carried.functions;
    if (!function.counterpart) continue;
    ++carried.functions_matched;
    if (std::ranges::equal(function.shape->blocks, function.counterpart->shape.blocks, {},
                           &BlockShape::exact_hash, &BlockShape::exact_hash)) {
      ++carried.functions_unchanged;
    }
  }
  for (const auto& [event, track] : tracks) {
    carried.tracks[event] =
        TrackCarrier(track.counts, old, program).run(1.0 / tracks.size(), carried);
  }
  return carried;
}

}  // namespace temper::profile
