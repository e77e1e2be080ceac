#include "profile/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "profile/binaries.h"
#include "profile/events.h"
#include "profile/shapes.h"

namespace temper::profile {
namespace {

// Functions are matched by name, so that two builds, or two runs of a JIT, can be compared.
FunctionName name_at(const ModuleKey& key, const Module& module, uint64_t offset) {
  const FunctionShape* function = function_at(module, offset);
  const std::string binary = key.kind == ModuleKind::Jit ? "[jit]" : file_name(module.path());
  if (function != nullptr && !function->name.empty()) return {binary, function->name};
  return {binary, fmt::format("0x{:x}", function == nullptr ? offset : function->offset)};
}

void add_module(const ModuleKey& key, const Module& module, const BinaryCounts& counts,
                Shares& shares) {
  const FunctionShape* last_function = nullptr;
  double* total = nullptr;
  const auto add_weight = [&](uint64_t offset, double weight) {
    const FunctionShape* function = function_at(module, offset);
    if (function == nullptr || function != last_function)
      total = &shares.by_function[name_at(key, module, offset)];
    last_function = function;
    *total += weight;
  };
  if (!key.build_id.empty()) shares.names[key.build_id] = file_name(module.path());
  auto& by_address = shares.by_address[key];
  if (shares.is_traced) {
    for (const RangeCount& range : counts.ranges) {
      add_weight(range.first, range.count * (range.last - range.first + 1.0));
    }
    for (const BranchCount& branch : counts.branches) {
      if (branch.from != kOutside)
        by_address.emplace_back(std::pair(branch.from, branch.to), branch.count);
    }
  } else {
    for (const SampleCount& sample : counts.samples) {
      add_weight(sample.address, sample.period);
      by_address.emplace_back(std::pair(sample.address, 0), sample.period);
    }
  }
}

void divide_by_totals(Shares& shares) {
  double total = 0;
  for (const auto& [name, weight] : shares.by_function) total += weight;
  for (auto& [name, weight] : shares.by_function) weight /= total;
  total = 0;
  for (const auto& [key, rows] : shares.by_address) {
    for (const auto& row : rows) total += row.second;
  }
  for (auto& [key, rows] : shares.by_address) {
    for (auto& row : rows) row.second /= total;
  }
}

// Rounding errors must not keep a profile from overlapping itself fully.
double rounded(double overlap) { return std::round(overlap * 1e9) / 1e9; }

std::optional<double> address_overlap(const Shares& before, const Shares& after) {
  if (before.is_traced != after.is_traced) return std::nullopt;
  std::optional<double> overlap;
  for (const auto& [key, rows] : before.by_address) {
    const auto other = after.by_address.find(key);
    if (other == after.by_address.end()) continue;
    overlap = overlap.value_or(0);
    auto next = other->second.begin();
    for (const auto& [address, share] : rows) {
      while (next != other->second.end() && next->first < address) ++next;
      if (next != other->second.end() && next->first == address)
        *overlap += std::min(share, next->second);
    }
  }
  return overlap ? std::optional(rounded(*overlap)) : std::nullopt;
}

}  // namespace

void replace_with_origins(Profile& profile) {
  for (auto entry = profile.modules.begin(); entry != profile.modules.end();) {
    if (!entry->second.origin) {
      ++entry;
      continue;
    }
    Origin origin = std::move(*entry->second.origin);
    Module original{.paths = entry->second.paths,
                    .tracks = std::move(origin.tracks),
                    .functions = std::move(origin.functions)};
    const bool has_id = !entry->first.build_id.empty();
    const ModuleKey key =
        ModuleKey::of(ModuleKind::File, has_id ? origin.identity : "", original.path());
    profile.modules.erase(entry);
    add(profile.modules[key], std::move(original));
    entry = profile.modules.begin();
  }
}

Shares shares_of(const Profile& profile, const std::set<std::string>& events) {
  Shares shares;
  std::map<ModuleKey, BinaryCounts> counts;
  for (const auto& [key, module] : profile.modules) {
    std::map<std::string, BinaryCounts> by_event;
    for (const auto& [event, track] : module.tracks) {
      if (events.contains(event)) by_event[event] = track.counts;
    }
    if (by_event.empty()) continue;
    shares.is_traced |= !(counts[key] = combine(std::move(by_event))).ranges.empty();
  }
  for (const auto& [key, each] : counts) add_module(key, profile.modules.at(key), each, shares);
  divide_by_totals(shares);
  return shares;
}

Comparison compare(const Shares& before, const Shares& after) {
  std::map<FunctionName, Mover> rows;
  for (const auto& [name, share] : before.by_function) rows[name].before = share;
  std::map<std::string, std::string> renamed;
  for (const auto& [id, name] : after.names) {
    if (before.names.contains(id)) renamed[name] = before.names.at(id);
  }
  for (const auto& [name, share] : after.by_function) {
    const auto old = renamed.find(name.binary);
    rows[{old == renamed.end() ? name.binary : old->second, name.function}].after += share;
  }
  Comparison comparison{.address_overlap = address_overlap(before, after)};
  for (const auto& [name, row] : rows) {
    comparison.overlap += std::min(row.before, row.after);
    if (rounded(row.after - row.before) != 0)
      comparison.movers.push_back({name, row.before, row.after});
  }
  comparison.overlap = rounded(comparison.overlap);
  std::ranges::stable_sort(comparison.movers, std::greater(),
                           [](const Mover& each) { return std::abs(each.after - each.before); });
  return comparison;
}

}  // namespace temper::profile
