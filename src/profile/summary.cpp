#include "profile/summary.h"

#include <algorithm>

#include "profile/shapes.h"

namespace temper::profile {
namespace {

template <class Row>
void sort_by_counts(std::vector<Row>& rows) {
  std::ranges::stable_sort(rows, std::greater(),
                           [](const Row& row) { return std::pair(row.samples, row.branches); });
}

std::vector<NamedCounts> by_function(const Module& module, const BinaryCounts& counts) {
  std::map<std::string_view, NamedCounts> totals;
  for (const SampleCount& sample : counts.samples) {
    if (const FunctionShape* function = function_at(module, sample.address))
      totals[function->name].samples += sample.count;
  }
  for (const BranchCount& branch : counts.branches) {
    if (const FunctionShape* function = function_at(module, branch.from))
      totals[function->name].branches += branch.count;
  }
  std::vector<NamedCounts> rows;
  rows.reserve(totals.size());
  for (const auto& [name, total] : totals)
    rows.push_back({std::string(name), total.samples, total.branches});
  sort_by_counts(rows);
  return rows;
}

EventSummary summarize(const Profile& profile, const std::string& event) {
  EventSummary summary{event, profile.events.at(event)};
  for (const auto& [key, module] : profile.modules) {
    const auto found = module.tracks.find(event);
    if (found == module.tracks.end()) continue;
    const Track& track = found->second;
    ModuleSummary row{key, module.path(), track.samples, track.branches()};
    if (key.kind == ModuleKind::Jit) row.jit_functions = by_function(module, track.counts);
    if (row.samples != 0 || row.branches != 0) summary.modules.push_back(std::move(row));
  }
  sort_by_counts(summary.modules);
  return summary;
}

}  // namespace

Summary summarize(const Profile& profile) {
  Summary summary{profile.accounting()};
  for (const auto& [event, accounting] : profile.events)
    summary.events.push_back(summarize(profile, event));
  std::ranges::stable_sort(summary.events, std::greater(), [](const EventSummary& each) {
    return each.accounting.samples.total();
  });
  return summary;
}

}  // namespace temper::profile
