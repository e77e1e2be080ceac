#include "profile/diagnose.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text.h"

namespace temper::profile {
namespace {

using support::ratio;

// A profile does not say whether it is of a live server, which a higher rate would slow.
constexpr std::string_view kHowToGetMore =
    "record for longer or under more load, or, except with --pid, raise -F";

std::string name_of(const ModuleKey& key, const Module& module) {
  if (key.kind == ModuleKind::File) return module.path();
  if (key.kind == ModuleKind::Kernel) return "the kernel";
  return key.kind == ModuleKind::Jit ? "JIT code" : "unmapped addresses";
}

// Empty unless the counts are too few to trust.
std::string describe_thinness(const LoadedProfile& loaded) {
  constexpr uint64_t kEnoughSamples = 1000;
  constexpr uint64_t kEnoughBranches = 20'000;
  constexpr double kMostUnseen = 0.1;
  const uint64_t samples = loaded.accounting.samples[Fate::ThisBinary];
  const uint64_t branches = loaded.accounting.branches[Fate::ThisBinary];
  if (loaded.counts.evidence == Evidence::Exact || loaded.counts.is_empty()) return "";
  if (loaded.counts.evidence == Evidence::Samples) {
    return samples < kEnoughSamples ? "only " + support::counted(samples, "sample") : "";
  }
  if (branches < kEnoughBranches)
    return fmt::format("only {} traced branches", support::with_commas(branches));
  // The share of things seen just once estimates how often the next will be new (Good-Turing).
  const double unseen =
      ratio(std::ranges::count(loaded.counts.branches, 1, &BranchCount::count), branches);
  if (unseen <= kMostUnseen) return "";
  return fmt::format("about {:.0f}% of the branches taken are ones it never saw", 100 * unseen);
}

}  // namespace

std::string describe_holdings(const Profile& profile) {
  constexpr size_t kMostNamed = 5;
  const bool has_samples = profile.accounting().samples.total() != 0;
  std::map<std::string, uint64_t> by_name;
  uint64_t total = 0;
  for (const auto& [key, module] : profile.modules) {
    for (const auto& [event, track] : module.tracks) {
      const uint64_t count = has_samples && event != kExactEvent ? track.samples : track.branches();
      if (count == 0) continue;
      by_name[name_of(key, module)] += count;
      total += count;
    }
  }
  std::vector<std::pair<std::string, uint64_t>> rows(by_name.begin(), by_name.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  std::vector<std::string> parts;
  for (const auto& [name, count] : std::span(rows).first(std::min(rows.size(), kMostNamed))) {
    parts.push_back(fmt::format("{} ({:.1f}%)", name, 100 * ratio(count, total)));
  }
  if (rows.size() > kMostNamed) parts.push_back(fmt::format("{} more", rows.size() - kMostNamed));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string describe_inputs(std::span<const std::string> inputs) {
  if (inputs.size() != 1) return fmt::format("the sum of {} profiles", inputs.size());
  return inputs[0] == "-" ? "standard input" : inputs[0];
}

std::string explain_no_counts(const std::string& source, const std::string& holdings,
                              bool was_mapped, const LoadedProfile& loaded) {
  const Tally& samples = loaded.accounting.samples;
  if (holdings.empty() && samples.total() == 0) {
    return fmt::format("{} holds no samples; {}", source, kHowToGetMore);
  }
  if (holdings.empty() || samples[Fate::OtherProcesses] != 0) {
    return fmt::format(
        "{} has no counts for it among {}; 'temper show' lists what it holds; check "
        "--event, --pid and --comm",
        source, describe(loaded.accounting).front());
  }
  if (was_mapped) {
    return fmt::format(
        "{} loaded it, but all the time was spent elsewhere: in {}; name one of those "
        "binaries, or record a run that works in this one",
        source, holdings);
  }
  return fmt::format(
      "{} is not a profile of it, but of {}; name one of those binaries, or record this one; for "
      "another build of it add --stale, and for an optimised copy that has moved, --binary",
      source, holdings);
}

void describe_match(const std::string& binary, const std::string& old, const CarriedOver& carried,
                    LoadedProfile& loaded) {
  constexpr double kEnoughMatched = 0.8;
  loaded.notes.push_back(fmt::format(
      "{}: matched {:.1f}% of the stale profile of {}, in {} of its {} ({} unchanged)", binary,
      100 * carried.matched, old, support::with_commas(carried.functions_matched),
      support::counted(carried.functions, "function"),
      support::with_commas(carried.functions_unchanged)));
  if (carried.matched >= kEnoughMatched) return;
  loaded.warnings.push_back(fmt::format(
      "{}: much has changed since {} was recorded, so many counts are guesses; record this build",
      binary, old));
}

void warn_of_quality(const std::string& binary, uint64_t broken_ranges, LoadedProfile& loaded) {
  const Accounting& accounting = loaded.accounting;
  if (const std::string thinness = describe_thinness(loaded); !thinness.empty()) {
    loaded.warnings.push_back(
        fmt::format("{}: the profile is too thin to trust ({}); add more runs with -p, {}", binary,
                    thinness, kHowToGetMore));
  }
  if (accounting.lost_samples != 0) {
    loaded.warnings.push_back(fmt::format(
        "{} lost while recording; to avoid that, lower -F or give perf a larger buffer (-m)",
        support::counted(accounting.lost_samples, "more sample")));
  }
  if (broken_ranges > accounting.branches[Fate::ThisBinary] / 4) {
    loaded.warnings.push_back(
        fmt::format("{}: {} times a branch does not follow on from the one before it, so what ran "
                    "in between is "
                    "unknown; record every kind of branch, with 'perf record -j any,u'",
                    binary, support::with_commas(broken_ranges)));
  }
}

}  // namespace temper::profile
