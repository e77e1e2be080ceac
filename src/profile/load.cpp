#include "profile/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "profile/check.h"
#include "profile/diagnose.h"
#include "profile/events.h"
#include "profile/read.h"
#include "support/text.h"

namespace temper::profile {
namespace {

// Takes one binary's counts out of a profile.
class Extraction {
 public:
  Extraction(const elf::Binary& binary, const cfg::Program* program,
             std::span<const std::string> inputs, const ReadOptions& options,
             support::Progress& progress)
      : binary_(binary), program_(program), options_(options), inputs_(inputs) {
    Binaries binaries(false);
    program == nullptr ? binaries.add(binary) : binaries.add(*program);
    profile_ = read_profiles(inputs, {options, binaries, progress, loaded_.warnings});
  }

  LoadedProfile run();

 private:
  void find_candidates();

  void take(const ModuleKey& key, Match match);
  bool is_renamed_copy(const Module& module) const;
  void take_outside();
  [[noreturn]] void fail_empty() const;

  const elf::Binary& binary_;
  const cfg::Program* program_;  // null for load_addresses()
  const ReadOptions& options_;
  std::span<const std::string> inputs_;
  LoadedProfile loaded_;
  Profile profile_;
  std::string holdings_;
  std::map<ModuleKey, Match> candidates_;
  std::set<std::string> events_;
  std::map<std::string, BinaryCounts> by_event_;
  uint64_t broken_ranges_ = 0;
  // Why modules of the binary's name were not taken.
  std::vector<std::string> refusals_;
  bool was_mapped_ = false;
};

LoadedProfile Extraction::run() {
  find_candidates();
  std::vector<const Module*> modules;
  for (const auto& [key, match] : candidates_) {
    const Module& module = profile_.modules[key];
    if (match >= Match::Name && !module.tracks.empty()) modules.push_back(&module);
  }
  events_ = choose_events(profile_, modules, options_.events, loaded_.warnings);
  keep_events(profile_, events_);
  holdings_ = describe_holdings(profile_);
  loaded_.accounting = profile_.accounting();
  for (const auto& [key, match] : candidates_) take(key, match);

  std::vector<std::string_view> used;
  for (const auto& [event, counts] : by_event_) used.push_back(event);
  if (used.empty()) used.assign(events_.begin(), events_.end());
  loaded_.event = fmt::to_string(fmt::join(used, "+"));
  loaded_.counts = combine(std::move(by_event_));
  if (program_ == nullptr) take_outside();

  if (loaded_.counts.is_empty() && (loaded_.outside.empty() || !was_mapped_)) fail_empty();
  for (const std::string& refusal : refusals_) {
    loaded_.warnings.push_back(fmt::format("{}: left out counts of {}", binary_.path(), refusal));
  }
  warn_of_quality(binary_.path(), broken_ranges_, loaded_);
  return std::move(loaded_);
}

void Extraction::find_candidates() {
  for (const auto& [key, module] : profile_.modules) {
    const Match found = match(key, module, binary_);
    if (found != Match::None) candidates_[key] = found;
  }
  if (!candidates_.empty()) return;
  for (const auto& [key, module] : profile_.modules) {
    if (key.kind != ModuleKind::File || !key.build_id.empty() || !is_renamed_copy(module)) continue;
    candidates_[key] = Match::Name;
    loaded_.warnings.push_back(
        fmt::format("{}: taking it for {}, which has no build id in the profile, as all its "
                    "branches fit",
                    binary_.path(), module.path()));
  }
}

bool Extraction::is_renamed_copy(const Module& module) const {
  // Start-up code is alike in many programs, so a few branches prove nothing.
  constexpr uint64_t kEnoughSites = 32;
  Agreement agreement;
  for (const auto& [event, track] : module.tracks) {
    if (track.counts.branches.size() < kEnoughSites) continue;
    place_and_check(track, "", binary_, nullptr, agreement);
  }
  return agreement.tested_sites >= kEnoughSites && agreement.refuted_sites == 0;
}

void Extraction::take(const ModuleKey& key, Match match) {
  Module& module = profile_.modules[key];
  if (match == Match::OtherBuild) {
    const auto is_this_build = [](const auto& each) { return each.second >= Match::Name; };
    if (module.tracks.empty() && std::ranges::any_of(candidates_, is_this_build)) return;
    refusals_.push_back(
        fmt::format("another build of it, {} with build id {}, whereas this one's is {}",
                    module.path(), key.build_id, binary_.build_id()));
    return;
  }
  Agreement agreement;
  Accounting claimed;
  uint64_t broken_ranges = 0;
  std::map<std::string, BinaryCounts> by_event;
  for (auto& [event, track] : std::exchange(module.tracks, {})) {
    claimed.samples[Fate::ThisBinary] += track.samples;
    claimed.branches[Fate::ThisBinary] += track.branches();
    broken_ranges += track.broken_ranges;
    PlacedTrack placed =
        place_and_check(std::move(track), module.anchor, binary_, program_, agreement);
    claimed.samples.move(placed.dropped_samples, Fate::ThisBinary, Fate::ContradictsCode);
    claimed.branches.move(placed.dropped_branches, Fate::ThisBinary, Fate::ContradictsCode);
    by_event[event] = std::move(placed.counts);
  }
  // The kernel patches its own code as it starts.
  if (!agreement.is_good() && (key.kind != ModuleKind::Kernel || match != Match::BuildId)) {
    refusals_.push_back(fmt::format(
        "other code, {}{}: {:.0f}% of its counts do not fit this file's instructions",
        module.path(),
        match == Match::BuildId ? " with the same build id, so the file was edited" : "",
        100 * support::ratio(agreement.refuted, agreement.tested)));
    return;
  }
  was_mapped_ = true;
  broken_ranges_ += broken_ranges;
  loaded_.accounting.samples[fate_of(key.kind)] -= claimed.samples.total();
  loaded_.accounting.branches[fate_of(key.kind)] -= claimed.branches.total();
  add(loaded_.accounting, claimed);
  for (auto& [event, counts] : by_event) add(by_event_[event], std::move(counts));
}

void Extraction::take_outside() {
  for (auto& [key, module] : profile_.modules) {
    std::map<std::string, BinaryCounts> by_event;
    for (auto& [event, track] : module.tracks) by_event[event] = std::move(track.counts);
    BinaryCounts counts = combine(std::move(by_event));
    const uint64_t bias = module.load_bias;
    if (counts.is_empty() || bias == UINT64_MAX) continue;
    translate(counts, [&](uint64_t offset) { return offset + bias; });
    loaded_.outside.push_back({module.path(), fate_of(key.kind), std::move(counts)});
  }
}

void Extraction::fail_empty() const {
  const std::string source = describe_inputs(inputs_);
  if (!refusals_.empty()) {
    support::fail(
        "{}: {} is of {}; it holds {}; use the binary that was recorded, or record this one",
        binary_.path(), source, refusals_.front(), holdings_.empty() ? "no samples" : holdings_);
  }
  throw NoCountsError(fmt::format("{}: {}", binary_.path(),
                                  explain_no_counts(source, holdings_, was_mapped_, loaded_)),
                      holdings_, was_mapped_);
}

}  // namespace

LoadedProfile load_for(const cfg::Program& program, std::span<const std::string> inputs,
                       const ReadOptions& options, support::Progress& progress) {
  return Extraction(program.binary(), &program, inputs, options, progress).run();
}

LoadedProfile load_addresses(const elf::Binary& binary, std::span<const std::string> inputs,
                             const ReadOptions& options, support::Progress& progress) {
  return Extraction(binary, nullptr, inputs, options, progress).run();
}

}  // namespace temper::profile
