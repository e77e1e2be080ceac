#include "profile/recording/collect.h"

#include <algorithm>

namespace temper::profile {

void Collector::add(std::deque<EventCounts>& counts) {
  for (uint32_t event = 0; event < counts.size(); ++event) {
    Part& part = parts_[event];
    counts[event].steps.move_to(part.steps);
    add_samples(counts[event], part);
    for (const auto& [frames, hits] : counts[event].stacks) add_stack(frames, hits, part);
    profile::add(part.accounting, counts[event].accounting);
    part.has_mispredict_flags |= counts[event].has_mispredict_flags;
  }
  counts.clear();
}

void Collector::add(const std::vector<Simulation::Site>& sites) {
  for (const Simulation::Site& site : sites) {
    if (site.count.executed == 0) continue;
    const Place place = modules_.place_of(site.location);
    parts_[site.event].tracks[place.module].counts.simulated.push_back(
        {place.offset, site.count.executed, site.count.mispredicts});
  }
}

void Collector::add_samples(const EventCounts& counts, Part& part) {
  for (const auto& [location, hits] : counts.plain_samples) {
    const Place place = modules_.place_of(location);
    Track& track = part.tracks[place.module];
    track.samples += hits.count;
    track.counts.samples.push_back({place.offset, hits.count, hits.period});
    track.counts.first_runs.push_back({place.offset, hits.first_time});
  }
  for (uint64_t region = 0; region < counts.traced_samples.size(); ++region) {
    if (counts.traced_samples[region] == 0) continue;
    const ModuleId module = modules_.place_of(region << ModuleTable::kRegionBits).module;
    part.tracks[module].samples += counts.traced_samples[region];
  }
}

// Each module on the stack gets the stack as seen from there.
void Collector::add_stack(const std::vector<Location>& frames, const Hits& hits, Part& part) {
  std::set<ModuleId> visited;
  for (const Location frame : frames) visited.insert(modules_.place_of(frame).module);
  for (const ModuleId module : visited) {
    StackCount stack{.count = hits.count, .period = hits.period};
    for (const Location frame : frames) {
      const Place place = modules_.place_of(frame);
      if (place.module == module) {
        stack.frames.push_back(place.offset);
      } else if (stack.frames.empty() || stack.frames.back() != kOutside) {
        stack.frames.push_back(kOutside);
      }
    }
    part.tracks[module].counts.stacks.push_back(std::move(stack));
  }
}

void Collector::add_step(const Step& step, Part& part) {
  const Place from = modules_.place_of(step.from);
  const Place to = modules_.place_of(step.to);
  const uint64_t count = step.count();
  const uint64_t mispredicts = (step.detail & Step::kMispredicted) != 0 ? count : 0;
  part.has_mispredict_flags |= mispredicts != 0;

  Track& target = part.tracks[to.module];
  BinaryCounts& source = from.module == to.module ? target.counts : part.tracks[from.module].counts;
  if (from.module == to.module) {
    source.branches.push_back({from.offset, to.offset, count, mispredicts});
  } else {
    source.branches.push_back({from.offset, kOutside, count, mispredicts});
    target.counts.branches.push_back({kOutside, to.offset, count, mispredicts});
  }
  if ((step.detail & Step::kOldest) != 0) source.loose_ends.push_back({from.offset, count, count});

  if (step.has_run()) {
    target.counts.ranges.push_back({to.offset, to.offset + step.length(), count});
  } else if (step.length() == Step::kNewest) {
    target.counts.loose_ends.push_back({to.offset, count, count});
  } else {
    target.broken_ranges += count;
  }
  std::vector<FirstRun>& runs = target.counts.first_runs;
  if (runs.empty() || runs.back().address != to.offset) runs.push_back({to.offset, UINT64_MAX});
  runs.back().time = std::min(runs.back().time, step.first_time);
}

Profile Collector::finish() {
  Profile profile;
  for (const perf::Event& event : events_.all()) profile.events[event.name()];
  for (auto& [index, part] : parts_) {
    // In this order the ranges come out sorted.
    std::sort(part.steps.begin(), part.steps.end(), [](const Step& a, const Step& b) {
      return a.to != b.to ? a.to < b.to : a.length() < b.length();
    });
    for (const Step& step : std::exchange(part.steps, {})) add_step(step, part);

    const std::string event = events_.all()[index].name();
    for (auto& [id, track] : part.tracks) {
      normalize(track.counts);
      track.counts.evidence = evidence_of(event, track.counts);
      track.counts.has_mispredict_flags = part.has_mispredict_flags;
      const Fate fate = fate_of(modules_.modules()[id].kind);
      part.accounting.samples[fate] += track.samples;
      part.accounting.branches[fate] += track.branches();
      profile::add(profile.modules[modules_.key_of(id)].tracks[event], std::move(track));
    }
    profile::add(profile.events[event], part.accounting);
  }
  for (const ModuleId id : modules_.modules().ids()) {
    const ModuleKey key = modules_.key_of(id);
    const RecordedModule& module = modules_.modules()[id];
    if (module.kind == ModuleKind::File || !module.anchor.empty() ||
        profile.modules.contains(key)) {
      profile::add(profile.modules[key], modules_.describe(id));
    }
  }
  return profile;
}

}  // namespace temper::profile
