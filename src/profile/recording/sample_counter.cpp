#include "profile/recording/sample_counter.h"

namespace temper::profile {
namespace {

// Some processors record the newest branch twice. A loop of one branch looks the same, but that
// jumps back, and not far.
bool repeats_newest(const perf::Sample& sample) {
  constexpr uint64_t kLongestLoop = 0x1000;
  if (sample.branch_count() < 2) return false;
  const perf::BranchEntry newest = sample.branch(0);
  const perf::BranchEntry next = sample.branch(1);
  return newest.from == next.from && newest.to == next.to && !newest.is_empty() &&
         newest.from - newest.to > kLongestLoop;
}

void hit(Hits& hits, const perf::Sample& sample, uint64_t time) {
  if (hits.count++ == 0) hits.first_time = time;
  hits.period += sample.period;
}

}  // namespace

std::span<const Step> read_trace(const perf::Sample& sample, uint64_t time, Locator& locator,
                                 std::vector<Step>& buffer, Tally& dropped) {
  const size_t count = sample.branch_count();
  if (buffer.size() < count) buffer.resize(count);
  const size_t first = repeats_newest(sample) ? 1 : 0;
  dropped[Fate::Duplicate] += first;

  Step* next = buffer.data();
  // Where the run after a branch ends; else, in place of its length, why that is unknown.
  Location run_end = 0;
  uint64_t unknown_length = Step::kNewest;
  for (size_t index = first; index < count; ++index) {
    const perf::BranchEntry entry = sample.branch(index);
    if (entry.is_empty() || entry.is_wrong_path()) [[unlikely]] {
      ++dropped[entry.is_empty() ? Fate::Empty : Fate::WrongPath];
      if (entry.is_empty()) run_end = 0;
      continue;
    }
    const Location to = locator.locate(entry.to);
    const Location from = locator.locate(entry.from);
    const uint64_t length = run_end - to < Step::kBroken ? run_end - to : unknown_length;
    const uint64_t flag = (entry.flags & perf::BranchEntry::kMispredicted) * Step::kMispredicted;
    *next++ = {from, to, Step::kOnce | flag | length, time};
    run_end = from;
    unknown_length = Step::kBroken;
  }
  if (next != buffer.data()) next[-1].detail |= Step::kOldest;
  return {buffer.data(), next};
}

void SampleCounter::count(const Workload& work, const ReadOptions& options) {
  uint32_t view = UINT32_MAX;
  for (const Workload::Item& item : work.items) {
    if (item.view != view) locator_.look_in(work.views[view = item.view]);
    const uint32_t event = item.record.event->index();
    if (event >= events_.size()) events_.resize(event + 1);
    count(item.record, options.call_stacks, events_[event]);
  }
}

void SampleCounter::count(const perf::TimedRecord& record, bool with_stack, EventCounts& into) {
  const std::optional<perf::Sample> sample = record.event->parse_sample(record.bytes());
  if (!sample) {
    ++into.accounting.samples[Fate::Damaged];
    return;
  }
  const perf::BranchMode mode = record.event->branch_mode();
  std::span<const Step> steps;
  if (mode == perf::BranchMode::Trace) {
    steps = read_trace(*sample, record.time, locator_, steps_, into.accounting.branches);
  } else {
    into.accounting.branches[Fate::NotATrace] += sample->branch_count();
  }

  const Location location = locator_.locate(*sample);
  if (steps.empty()) {
    hit(into.plain_samples[location], *sample, record.time);
  } else {
    into.steps.add(steps);
    constexpr uint64_t kFlags = perf::BranchEntry::kMispredicted | perf::BranchEntry::kPredicted;
    into.has_mispredict_flags |= (sample->branch(0).flags & kFlags) != 0;
    const size_t region = location >> ModuleTable::kRegionBits;
    if (region >= into.traced_samples.size()) into.traced_samples.resize(region + 1);
    ++into.traced_samples[region];
  }
  if (with_stack && (!sample->call_chain.empty() || mode == perf::BranchMode::CallStack)) {
    hit(into.stacks[call_stack(*sample, mode)], *sample, record.time);
  }
}

std::vector<Location> SampleCounter::call_stack(const perf::Sample& sample, perf::BranchMode mode) {
  std::vector<Location> frames;
  for (size_t offset = 0; offset < sample.call_chain.size(); offset += sizeof(uint64_t)) {
    const auto address = support::load<uint64_t>(&sample.call_chain[offset]);
    if (address < PERF_CONTEXT_MAX) frames.push_back(locator_.locate(address));
  }
  if (frames.empty()) frames.push_back(locator_.locate(sample));
  for (size_t index = 0; mode == perf::BranchMode::CallStack && index < sample.branch_count();
       ++index) {
    // This is the call itself. Users of a return address step back by one to reach the call.
    frames.push_back(locator_.locate(sample.branch(index).from) + 1);
  }
  return frames;
}

}  // namespace temper::profile
