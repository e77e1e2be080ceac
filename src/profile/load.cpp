#include "profile/load.h"

#include <fmt/format.h>

#include <algorithm>

#include "elf/undo_record.h"
#include "profile/check.h"
#include "profile/diagnose.h"
#include "profile/events.h"
#include "profile/flow/infer.h"
#include "profile/read.h"
#include "profile/rewritten/origin.h"
#include "profile/stale/carry_over.h"
#include "profile/stale/old_build.h"
#include "support/text.h"

namespace temper::profile {
namespace {

// One module's counts, by the binary's addresses.
struct Taken {
  std::map<std::string, BinaryCounts> by_event;
  // Of the module's samples and branches.
  Accounting fates;
  uint64_t broken_ranges = 0;
};

// An executable is no build of a library, though it may have linked the same code.
bool is_library(const std::string& path) {
  const std::string name = file_name(path);
  return name.ends_with(".so") || name.find(".so.") != std::string::npos;
}

uint64_t amount_in(const Module& module) {
  uint64_t amount = 0;
  for (const auto& [event, track] : module.tracks) amount += track.samples + track.branches();
  return amount;
}

std::string describe_misfit(std::string_view code, const Agreement& agreement) {
  return fmt::format("other code, {}: {:.0f}% of its counts do not fit this file's instructions",
                     code, 100 * support::ratio(agreement.refuted, agreement.tested));
}

std::string describe_misfit(const Module& module, bool is_same_build, const Agreement& agreement) {
  return describe_misfit(
      module.path() + (is_same_build ? " with the same build id, so the file was edited" : ""),
      agreement);
}

// Takes one binary's counts out of a profile.
class Extraction {
 public:
  Extraction(const elf::Binary& binary, const cfg::Program* program,
             std::span<const std::string> inputs, const ReadOptions& options,
             support::Progress& progress)
      : binary_(binary), program_(program), options_(options), inputs_(inputs) {
    subject_ = &binaries_.set_subject(binary, program);
    for (const std::string& path : options.binaries) binaries_.add(elf::Binary::open(path));
    profile_ = read_profiles(inputs, {options, binaries_, progress, loaded_.warnings});
  }

  LoadedProfile run();

 private:
  void find_candidates();

  void find_rewritten_copies();
  bool is_namesake(const ModuleKey& key, const Module& module);
  std::set<std::string> choose();

  void take(const ModuleKey& key, Match match);
  void take_rewritten(const ModuleKey& key, const elf::Binary* rewritten);
  void take_other_builds();
  void take_other_build(const ModuleKey& key);
  void accept(const ModuleKey& key, Taken taken);
  bool is_renamed_copy(const Module& module) const;
  // Whether the module holds BOLT's text, which was only taken to be of this binary.
  bool is_assumed(const ModuleKey& key) const {
    return binaries_.subject_was_assumed() && key == key_for(binary_);
  }
  void take_outside();
  [[noreturn]] void fail_empty() const;

  const elf::Binary& binary_;
  const cfg::Program* program_;  // null for load_addresses()
  const ReadOptions& options_;
  std::span<const std::string> inputs_;
  Binaries binaries_;
  const elf::Binary* subject_;
  LoadedProfile loaded_;
  Profile profile_;
  std::string holdings_;
  std::map<ModuleKey, Match> candidates_;
  // Made from this binary; null where the profile holds the origin and the file is not at hand.
  std::map<ModuleKey, const elf::Binary*> rewritten_;
  std::set<std::string> events_;
  std::map<std::string, BinaryCounts> by_event_;
  uint64_t broken_ranges_ = 0;
  // Why modules of the binary's name were not taken.
  std::map<ModuleKey, std::string> refusals_;
  bool was_mapped_ = false;
};

LoadedProfile Extraction::run() {
  if (options_.stale && elf::is_rewritten(binary_)) {
    support::fail(
        "{}: temper wrote it, so no other build's code matches; give its original with --stale",
        binary_.path());
  }
  find_rewritten_copies();
  find_candidates();
  events_ = choose();
  keep_events(profile_, events_);
  holdings_ = describe_holdings(profile_);
  loaded_.accounting = profile_.accounting();
  for (const auto& [key, rewritten] : rewritten_) take_rewritten(key, rewritten);
  for (const auto& [key, match] : candidates_) take(key, match);
  if (options_.stale) take_other_builds();

  std::vector<std::string_view> used;
  for (const auto& [event, counts] : by_event_) used.push_back(event);
  if (used.empty()) used.assign(events_.begin(), events_.end());
  loaded_.event = fmt::to_string(fmt::join(used, "+"));
  loaded_.counts = combine(std::move(by_event_));
  if (program_ == nullptr) take_outside();

  if (loaded_.counts.is_empty() && (loaded_.outside.empty() || !was_mapped_)) fail_empty();
  for (const auto& [key, refusal] : refusals_) {
    loaded_.warnings.push_back(fmt::format("{}: left out counts of {}", binary_.path(), refusal));
  }
  warn_of_quality(binary_.path(), broken_ranges_, loaded_);
  return std::move(loaded_);
}

void Extraction::find_rewritten_copies() {
  if (elf::is_rewritten(binary_)) return;
  std::optional<std::string> identity;
  const auto is_this = [&](const std::string& original) {
    if (!identity) identity = elf::identity_of(binary_);
    return original == *identity;
  };
  for (const auto& [key, module] : profile_.modules) {
    if (module.tracks.empty() || match(key, module, binary_) == Match::BuildId) continue;
    const elf::Binary* found = binaries_.find_rewritten(key, module);
    if (found != nullptr ? is_this(elf::read_undo_record(*found).identity)
                         : module.origin && is_this(module.origin->identity)) {
      rewritten_[key] = found;
    }
  }
}

std::set<std::string> Extraction::choose() {
  std::vector<const Module*> modules;
  for (const auto& [key, module] : profile_.modules) {
    const auto found = candidates_.find(key);
    const bool is_wanted =
        rewritten_.contains(key) ||
        (found != candidates_.end() && (found->second >= Match::Name || options_.stale));
    if (is_wanted && !module.tracks.empty()) modules.push_back(&module);
  }
  return choose_events(profile_, modules, options_.events, loaded_.warnings);
}

void Extraction::find_candidates() {
  for (const auto& [key, module] : profile_.modules) {
    const Match found = match(key, module, binary_);
    if (found != Match::None && !rewritten_.contains(key)) candidates_[key] = found;
  }
  if (!candidates_.empty() || !rewritten_.empty()) return;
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
  Agreement agreement;
  for (const auto& [event, track] : module.tracks) {
    if (track.counts.branches.empty()) continue;
    place_and_check(track, "", binary_, nullptr, agreement);
  }
  return agreement.is_proof();
}

void Extraction::take(const ModuleKey& key, Match match) {
  Module& module = profile_.modules[key];
  if (match == Match::OtherBuild) {
    const auto is_this_build = [](const auto& each) { return each.second >= Match::Name; };
    const bool has_others = !rewritten_.empty() || std::ranges::any_of(candidates_, is_this_build);
    if (module.tracks.empty() && has_others) return;
    refusals_[key] =
        fmt::format("another build of it, {} with build id {}, whereas this one's is {}",
                    module.path(), key.build_id, binary_.build_id());
    return;
  }
  Agreement agreement;
  Taken taken;
  for (auto& [event, track] : module.tracks) {
    add(taken.fates, claim(track));
    taken.broken_ranges += track.broken_ranges;
    // Counts that do not fit may yet be carried over.
    PlacedTrack placed = place_and_check(options_.stale ? Track(track) : std::move(track),
                                         module.anchor, binary_, program_, agreement);
    drop(placed, taken.fates);
    taken.by_event[event] = std::move(placed.counts);
  }
  // The kernel patches its own code as it starts.
  if (agreement.is_good() || (key.kind == ModuleKind::Kernel && match == Match::BuildId)) {
    return accept(key, std::move(taken));
  }
  if (!options_.stale) module.tracks.clear();
  refusals_[key] = is_assumed(key) ? describe_misfit("which BOLT's text does not name", agreement)
                                   : describe_misfit(module, match == Match::BuildId, agreement);
}

void Extraction::take_rewritten(const ModuleKey& key, const elf::Binary* rewritten) {
  Module& module = profile_.modules[key];
  if (rewritten != nullptr) {
    module.origin = trace_origin(module, *rewritten, binaries_.program_of(*subject_));
  }
  if (!module.origin) {
    refusals_[key] =
        fmt::format("other code, {}, which has changed since it was recorded", module.path());
    return;
  }
  Agreement agreement;
  Taken taken;
  for (auto& [event, track] : module.origin->tracks) {
    add(taken.fates, module.origin->events[event]);
    taken.broken_ranges += track.broken_ranges;
    taken.by_event[event] =
        place_and_check(std::move(track), "", binary_, program_, agreement).counts;
  }
  if (!agreement.is_good()) {
    module.origin.reset();
    refusals_[key] = describe_misfit(module, true, agreement);
    return;
  }
  loaded_.notes.push_back(fmt::format("{}: counting {}, which temper made from it, as the original",
                                      binary_.path(), module.path()));
  accept(key, std::move(taken));
}

bool Extraction::is_namesake(const ModuleKey& key, const Module& module) {
  if (refusals_.contains(key)) return true;
  const elf::Binary* recorded =
      options_.binaries.empty() ? nullptr : binaries_.find_recorded(key, module);
  return recorded != nullptr && binaries_.was_named(*recorded);
}

// Those of this binary's name, and those named by the user. If there are none, a build may have had
// another name, so any that holds a fair part of the counts is tried.
void Extraction::take_other_builds() {
  std::vector<ModuleKey> namesakes;
  std::vector<ModuleKey> others;
  uint64_t total = 0;
  for (const auto& [key, module] : profile_.modules) {
    if (key.kind != ModuleKind::File || module.tracks.empty()) continue;
    total += amount_in(module);
    (is_namesake(key, module) ? namesakes : others).push_back(key);
  }
  for (const ModuleKey& key : namesakes) take_other_build(key);
  if (!namesakes.empty() || !by_event_.empty()) return;
  for (const ModuleKey& key : others) {
    const Module& module = profile_.modules[key];
    if (is_library(module.path()) != is_library(binary_.path())) continue;
    if (amount_in(module) >= total / 100) take_other_build(key);
  }
  if (by_event_.empty()) return;
  for (const ModuleKey& key : others) refusals_.erase(key);
}

void Extraction::take_other_build(const ModuleKey& key) {
  Module& module = profile_.modules[key];
  const std::optional<Origin> old = describe_old_build(key, module, binaries_);
  if (!old) {
    if (is_assumed(key)) return;
    refusals_[key] = fmt::format(
        "{}, whose code is needed for --stale and is not at hand (name it with --binary, or store "
        "the profile with 'temper merge' while it is)",
        module.path());
    return;
  }
  CarriedOver carried = carry_over(old->tracks, old->functions, binaries_.program_of(*subject_));
  if (!carried.is_credible()) {
    refusals_[key] = fmt::format(
        "another program or one that has changed too much, {}: {:.0f}% of its counts are in code "
        "like "
        "this one's, and {} of its {} match",
        module.path(), 100 * carried.alike, carried.functions_matched,
        support::counted(carried.functions, "function"));
    return;
  }
  Taken taken;
  for (auto& [event, track] : carried.tracks) {
    Accounting fates = old->events.contains(event) ? old->events.at(event) : Accounting{};
    const auto keep_share = [](Tally& tally, double share) {
      const uint64_t whole = tally[Fate::ThisBinary];
      tally.move(whole - share_of(whole, share, 1), Fate::ThisBinary, Fate::Unmatched);
    };
    keep_share(fates.samples, track.samples);
    keep_share(fates.branches, track.branches);
    add(taken.fates, fates);
    taken.by_event[event] = std::move(track.counts);
  }
  describe_match(binary_.path(), module.path(), carried, loaded_);
  refusals_.erase(key);
  accept(key, std::move(taken));
}

void Extraction::accept(const ModuleKey& key, Taken taken) {
  was_mapped_ = true;
  broken_ranges_ += taken.broken_ranges;
  Accounting& accounting = loaded_.accounting;
  accounting.samples[fate_of(key.kind)] -= taken.fates.samples.total();
  accounting.branches[fate_of(key.kind)] -= taken.fates.branches.total();
  add(accounting, taken.fates);
  for (auto& [event, counts] : taken.by_event) add(by_event_[event], std::move(counts));

  Module& module = profile_.modules[key];
  if (module.origin &&
      taken.fates.samples.total() + taken.fates.branches.total() < amount_in(module)) {
    loaded_.warnings.push_back(fmt::format(
        "{}: some of its counts were merged while it was not at hand, and are left out; name it "
        "with --binary",
        module.path()));
  }
  module.tracks.clear();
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
  if (!refusals_.empty() && is_assumed(refusals_.begin()->first)) {
    support::fail(
        "{}: {} is of {}; record this build, or name the one that was recorded, as in "
        "--stale --binary OLD",
        binary_.path(), source, refusals_.begin()->second);
  }
  if (holdings_.empty() && refusals_.empty() && std::ranges::all_of(inputs_, has_counter_map)) {
    support::fail(
        "{}: {} holds no counts; run the instrumented program on work that reaches its "
        "counted functions, and copy the folder whole",
        binary_.path(), source);
  }
  if (!refusals_.empty()) {
    support::fail("{}: {} is of {}; it holds {}; use the binary that was recorded, {}",
                  binary_.path(), source, refusals_.begin()->second,
                  holdings_.empty() ? "no samples" : holdings_,
                  options_.stale ? "or record this one"
                                 : "record this one, or add --stale to use what still matches");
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
