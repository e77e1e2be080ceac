#include "profile/events.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "perf/event.h"
#include "support/error.h"
#include "support/text.h"

namespace temper::profile {
namespace {

// Both clocks count nanoseconds of CPU time.
std::string_view family_of(std::string_view event) {
  return event == "task-clock" ? "cpu-clock" : event;
}

bool goes_with_any(std::string_view event) {
  return event == kExactEvent || event == kUnnamedEvent;
}

double weight_of(const BinaryCounts& counts) {
  double total = 0;
  for (const RangeCount& range : counts.ranges) {
    total += static_cast<double>(range.count) * static_cast<double>(range.last - range.first + 1);
  }
  return total;
}

}  // namespace

std::set<std::string> find_events(const Profile& profile, const std::vector<std::string>& asked) {
  std::set<std::string> chosen;
  for (const std::string& name : asked) {
    const std::string plain = profile.events.contains(name) ? name : perf::plain_event_name(name);
    if (!profile.events.contains(plain)) {
      std::vector<std::string_view> held;
      for (const auto& [event, accounting] : profile.events) held.push_back(event);
      support::fail("no profile has the event '{}'; give --event one of: {}", name,
                    fmt::join(held, ", "));
    }
    chosen.insert(plain);
  }
  return chosen;
}

void keep_events(Profile& profile, const std::set<std::string>& events) {
  for (auto& [event, accounting] : profile.events) {
    if (events.contains(event)) continue;
    Accounting left_out;
    left_out.samples[Fate::OtherEvents] = accounting.samples.total();
    left_out.branches[Fate::OtherEvents] = accounting.branches.total();
    accounting = left_out;
  }
  for (auto& [key, module] : profile.modules) {
    const auto is_left_out = [&](const auto& each) { return !events.contains(each.first); };
    std::erase_if(module.tracks, is_left_out);
    if (!module.origin) continue;
    std::erase_if(module.origin->tracks, is_left_out);
    std::erase_if(module.origin->events, is_left_out);
  }
}

bool are_alike(const std::set<std::string>& some, const std::set<std::string>& others) {
  return std::ranges::any_of(some, [&](const std::string& one) {
    return std::ranges::any_of(others, [&](const std::string& other) {
      return goes_with_any(one) || goes_with_any(other) || family_of(one) == family_of(other);
    });
  });
}

std::set<std::string> choose_events(const Profile& profile, std::vector<const Module*> modules,
                                    const std::vector<std::string>& asked,
                                    std::vector<std::string>& warnings) {
  if (!asked.empty()) return find_events(profile, asked);
  if (modules.empty()) {
    for (const auto& [key, module] : profile.modules) modules.push_back(&module);
  }
  // Traces are worth most, then a measure of time or work, then many samples.
  std::map<std::string_view, std::tuple<bool, bool, uint64_t>> merits;
  for (const Module* module : modules) {
    for (const auto& [event, track] : module->tracks) {
      if (goes_with_any(event)) continue;
      const std::string_view family = family_of(event);
      auto& [has_traces, measures_work, samples] = merits[family];
      has_traces |= !track.counts.branches.empty();
      measures_work = family == "cycles" || family == "cpu-clock" || family == "instructions";
      samples += track.samples;
    }
  }
  const auto best =
      std::ranges::max_element(merits, {}, [](const auto& each) { return each.second; });
  std::set<std::string> chosen;
  std::vector<std::string_view> left_out;
  for (const auto& [event, accounting] : profile.events) {
    if (goes_with_any(event) || best == merits.end() || family_of(event) == best->first) {
      chosen.insert(event);
    } else if (merits.contains(family_of(event))) {
      left_out.push_back(event);
    }
  }
  if (!left_out.empty()) {
    warnings.push_back(
        fmt::format("unlike events are not summed: using {} and not {}; --event chooses",
                    fmt::join(chosen, ", "), fmt::join(left_out, ", ")));
  }
  return chosen;
}

BinaryCounts combine(std::map<std::string, BinaryCounts> by_event) {
  auto exact = by_event.extract(std::string(kExactEvent));
  std::set<std::string_view> units;
  for (const auto& [event, counts] : by_event) units.insert(family_of(event));
  BinaryCounts sum;
  for (auto& [event, counts] : by_event) {
    if (units.size() > 1) {
      for (SampleCount& sample : counts.samples) sample.period = sample.count;
    }
    add(sum, std::move(counts));
  }
  if (!exact) return sum;

  const bool has_traces = sum.evidence == Evidence::Traces;
  const double factor = std::max(1.0, support::ratio(weight_of(exact.mapped()), weight_of(sum)));
  std::vector<SampleCount> samples = std::exchange(sum.samples, {});
  rescale(sum, [&](uint64_t count) { return std::llround(std::min(count * factor, 0x1p62)); });
  sum.samples = std::move(samples);
  add(sum, std::move(exact.mapped()));
  if (has_traces) sum.evidence = Evidence::Traces;
  return sum;
}

}  // namespace temper::profile
