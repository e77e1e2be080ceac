#include "profile/profile.h"

#include <algorithm>

#include "perf/format.h"

namespace temper::profile {
namespace {

void unite(std::vector<FunctionShape>& into, std::vector<FunctionShape> more) {
  std::vector<FunctionShape> functions;
  std::set_union(std::move_iterator(into.begin()), std::move_iterator(into.end()),
                 std::move_iterator(more.begin()), std::move_iterator(more.end()),
                 std::back_inserter(functions));
  into = std::move(functions);
}

void multiply(std::map<std::string, Accounting>& events, uint64_t weight) {
  for (auto& [name, event] : events) {
    for (uint64_t& part : event.samples.parts) part = checked_product(part, weight);
    for (uint64_t& part : event.branches.parts) part = checked_product(part, weight);
  }
}

void multiply(std::map<std::string, Track>& tracks, uint64_t weight) {
  const auto weigh = [&](uint64_t count) { return checked_product(count, weight); };
  for (auto& [event, track] : tracks) {
    rescale(track.counts, weigh);
    track.samples = weigh(track.samples);
    track.broken_ranges = weigh(track.broken_ranges);
  }
}

void add(Origin& into, Origin more) {
  for (auto& [event, track] : more.tracks) add(into.tracks[event], std::move(track));
  for (const auto& [event, accounting] : more.events) add(into.events[event], accounting);
  unite(into.functions, std::move(more.functions));
}

}  // namespace

Fate fate_of(ModuleKind kind) {
  constexpr std::array kFates{Fate::OtherBinaries, Fate::Kernel, Fate::Jit, Fate::Unmapped};
  return kFates[static_cast<size_t>(kind)];
}

ModuleKey ModuleKey::of(ModuleKind kind, std::string_view build_id, std::string_view path) {
  ModuleKey key{kind, comparable_build_id(build_id)};
  if (key.build_id.empty()) key.path = path;
  return key;
}

std::string comparable_build_id(std::string_view hex) {
  constexpr std::string_view kPadding = "00000000";
  hex = hex.substr(0, 2 * perf::kMostBuildIdBytes);
  while (hex.ends_with(kPadding)) hex.remove_suffix(kPadding.size());
  return std::string(hex);
}

Evidence evidence_of(std::string_view event, const BinaryCounts& counts) {
  if (event == kExactEvent) return Evidence::Exact;
  return counts.branches.empty() && counts.ranges.empty() ? Evidence::Samples : Evidence::Traces;
}

uint64_t Track::branches() const {
  uint64_t total = 0;
  for (const BranchCount& branch : counts.branches) {
    if (branch.from != kOutside) total = checked_sum(total, branch.count);
  }
  return total;
}

Accounting Profile::accounting() const {
  Accounting total{.lost_samples = lost_samples};
  for (const auto& [name, event] : events) add(total, event);
  return total;
}

bool Profile::has_counts() const {
  return std::ranges::any_of(modules, [](const auto& each) { return !each.second.tracks.empty(); });
}

void add(Accounting& into, const Accounting& more) {
  std::ranges::transform(into.samples.parts, more.samples.parts, into.samples.parts.begin(),
                         checked_sum);
  std::ranges::transform(into.branches.parts, more.branches.parts, into.branches.parts.begin(),
                         checked_sum);
}

void add(Track& into, Track more) {
  add(into.counts, std::move(more.counts));
  into.samples = checked_sum(into.samples, more.samples);
  into.broken_ranges = checked_sum(into.broken_ranges, more.broken_ranges);
}

void add(Module& into, Module more) {
  into.paths.merge(more.paths);
  into.anchor = std::max(into.anchor, more.anchor);
  into.load_bias = std::min(into.load_bias, more.load_bias);
  for (auto& [event, track] : more.tracks) add(into.tracks[event], std::move(track));

  unite(into.functions, std::move(more.functions));
  // With no build id, one path may have held the copies of different originals. One is kept.
  if (!more.origin) return;
  if (!into.origin || more.origin->identity < into.origin->identity) {
    into.origin = std::move(more.origin);
  } else if (more.origin->identity == into.origin->identity) {
    add(*into.origin, std::move(*more.origin));
  }
}

void add(Profile& into, Profile more) {
  for (const auto& [name, event] : more.events) add(into.events[name], event);
  for (auto& [key, module] : more.modules) add(into.modules[key], std::move(module));
  into.lost_samples = checked_sum(into.lost_samples, more.lost_samples);
}

void multiply(Profile& profile, uint64_t weight) {
  multiply(profile.events, weight);
  for (auto& [key, module] : profile.modules) {
    multiply(module.tracks, weight);
    if (!module.origin) continue;
    multiply(module.origin->tracks, weight);
    multiply(module.origin->events, weight);
  }
  profile.lost_samples = checked_product(profile.lost_samples, weight);
}

void add_counts(Profile& into, const ModuleKey& key, Module module) {
  for (auto& [event, track] : module.tracks) {
    track.counts.evidence = evidence_of(event, track.counts);
    track.samples = 0;
    for (const SampleCount& sample : track.counts.samples) {
      track.samples = checked_sum(track.samples, sample.count);
    }
    Accounting accounting;
    accounting.samples[fate_of(key.kind)] = track.samples;
    accounting.branches[fate_of(key.kind)] = track.branches();
    add(into.events[event], accounting);
  }
  add(into.modules[key], std::move(module));
}

}  // namespace temper::profile
