#include "passes/calls/candidate.h"

#include <algorithm>

#include "unwind/exception_table.h"
#include "unwind/frame_rules.h"

namespace temper::passes {
namespace {

// The jump to a function's copy may cover this much of the original, with an endbr64 before it.
constexpr uint64_t kPatchReach = 9;
constexpr uint64_t kEntriesForEachExit = 100;

// The rules of an inlined function join its host's unwind entry, so both must be of the usual form.
bool has_plain_rules(const unwind::Fde& fde, support::AddressRange code) {
  if (fde.code.begin != code.begin || fde.code.end < code.end) return false;
  const std::optional<unwind::FrameRules> rules = unwind::read_frame_rules(fde);
  return rules && rules->is_plain();
}

// A table's handlers are numbered within it, so only its cleanups can go into another.
bool only_cleans_up(const elf::Binary& binary, const unwind::Fde& fde) {
  const std::optional<unwind::ExceptionTable> table = unwind::read_exception_table(binary, fde);
  return table && std::ranges::all_of(table->call_sites, [](const unwind::CallSite& site) {
           return site.action == 0;
         });
}

bool tables_stay_in(const cfg::Graph& graph, support::AddressRange code) {
  return std::ranges::all_of(graph.edges, [&](const cfg::Edge& edge) {
    return edge.kind != cfg::EdgeKind::Table || code.contains(graph.blocks[edge.to].address);
  });
}

// A return from the original body matches no call, and so is mispredicted.
bool often_leaves(const profile::CountedFunction& function, const BlockSet& kept) {
  uint64_t exits = 0;
  for (const cfg::EdgeId id : function.graph.edges.ids()) {
    const cfg::Edge& edge = function.graph.edges[id];
    if (kept[edge.from] && !kept[edge.to]) exits += function.edge_counts[id];
  }
  return exits > function.entry_count / kEntriesForEachExit;
}

bool original_is_intact(const cfg::Graph& graph, support::AddressRange patch) {
  return std::ranges::none_of(graph.edges, [&](const cfg::Edge& edge) {
    return edge.kind != cfg::EdgeKind::FallThrough && patch.contains(graph.blocks[edge.to].address);
  });
}

}  // namespace

Candidate examine_for_inlining(const cfg::Program& program,
                               const profile::CountedFunction& function, double largest_size) {
  const cfg::Graph& graph = function.graph;
  const support::AddressRange code = program[graph.function].range();
  const std::optional<unwind::Fde> fde = program.frames().find(code.begin);
  if (!fde || !has_plain_rules(*fde, code)) return {};
  Candidate candidate{.may_host = true, .personality = fde->lsda != 0 ? fde->cie : nullptr};
  const Candidate host_only = candidate;

  const support::AddressRange patch{code.begin + 1, code.begin + kPatchReach};
  const bool may_leave = original_is_intact(graph, patch);
  const auto entries = static_cast<double>(std::max<uint64_t>(function.entry_count, 1));
  candidate.kept.resize(graph.blocks.size());
  for (const cfg::BlockId id : graph.blocks.ids()) {
    const cfg::Block& block = graph.blocks[id];
    const double share = static_cast<double>(function.block_counts[id]) / entries;
    const bool is_wanted =
        share > 0 || !may_leave || id == cfg::BlockId{} || patch.contains(block.address);
    const bool is_kept = is_wanted && code.contains(block.address);
    const bool is_last_resort = block.exits && !graph.last_instruction(id).ends_block();
    candidate.uses_original |= !is_kept || block.is_landing_pad || is_last_resort;
    if (!is_kept) continue;
    candidate.kept[id] = true;
    candidate.size += block.size;
    candidate.path_size += block.size * std::min(share, 1.0);
  }
  candidate.uses_original |= !graph.tables.empty();
  const bool may_be_guest =
      candidate.size <= largest_size && (may_leave || !candidate.uses_original) &&
      !often_leaves(function, candidate.kept) && tables_stay_in(graph, code) &&
      (fde->lsda == 0 || only_cleans_up(program.binary(), *fde)) &&
      returns_to_its_caller(program, function, candidate.kept);
  return may_be_guest ? candidate : host_only;
}

}  // namespace temper::passes
