#include "report/functions/ranking.h"

#include <algorithm>

#include "profile/exact/partial.h"
#include "support/text.h"

namespace temper::report {
namespace {

FunctionHeat heat_of(const profile::CountedFunction& function) {
  FunctionHeat heat{
      .id = function.graph.function, .counted = &function, .count = function.entry_count};
  for (const cfg::BlockId block : function.graph.blocks.ids()) {
    heat.temperature += function.block_counts[block];
    heat.instructions +=
        function.block_counts[block] * function.graph.blocks[block].instruction_count;
  }
  return heat;
}

void add_functions_without_counts(const cfg::Program& program, Ranking& ranking) {
  support::IdVector<cfg::FunctionId, bool> is_listed(program.functions().size());
  for (const FunctionHeat& heat : ranking.functions) {
    is_listed[heat.id] = true;
    for (const cfg::FunctionId region : heat.counted->graph.regions) is_listed[region] = true;
  }
  for (const cfg::FunctionId id : program.functions().ids()) {
    if (is_listed[id] || program[id].kind == cfg::FunctionKind::Fragment) continue;
    ranking.functions.push_back({.id = id});
  }
}

void mark_exact(const cfg::Program& program, const profile::BinaryCounts& counts,
                Ranking& ranking) {
  if (counts.evidence != profile::Evidence::Exact) return;
  const auto is_partial = profile::find_partial(program, counts);
  for (FunctionHeat& heat : ranking.functions) {
    const bool has_gaps =
        heat.counted != nullptr &&
        (heat.counted->is_partial || heat.counted->graph.doubt != cfg::Doubt::None);
    // No counter sits in a PLT stub.
    heat.is_exact =
        !has_gaps && !is_partial[heat.id] && program[heat.id].kind != cfg::FunctionKind::PltStub;
    heat.is_partial = !heat.is_exact;
  }
}

}  // namespace

std::string_view describe(Status status) {
  constexpr std::array<std::string_view, 3> kWords{"ran", "never run", "no counts"};
  return kWords[static_cast<size_t>(status)];
}

Ranking rank_functions(const cfg::Program& program, const profile::BinaryCounts& counts,
                       std::span<const profile::CountedFunction> counted, double hot_cutoff) {
  Ranking ranking{.counted_size = counted.size(), .hot_cutoff = hot_cutoff};
  ranking.functions.reserve(program.functions().size());
  for (const profile::CountedFunction& function : counted) {
    ranking.global_temperature += ranking.functions.emplace_back(heat_of(function)).temperature;
  }
  std::ranges::sort(ranking.functions, [](const FunctionHeat& a, const FunctionHeat& b) {
    return std::tie(b.temperature, b.count, a.id) < std::tie(a.temperature, a.count, b.id);
  });
  for (uint64_t ahead = 0; FunctionHeat& heat : ranking.functions) {
    if (heat.temperature == 0) break;
    heat.percentile = support::ratio(ahead, ranking.global_temperature);
    heat.is_hot = heat.percentile < hot_cutoff;
    ahead += heat.temperature;
  }
  add_functions_without_counts(program, ranking);
  mark_exact(program, counts, ranking);
  return ranking;
}

}  // namespace temper::report
