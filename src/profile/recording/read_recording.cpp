// Threads take turns to read a batch and follow its mappings, which must happen in order, and then
// count its samples side by side, each into tables of its own.
#include "profile/recording/read_recording.h"

#include <mutex>

#include "profile/recording/collect.h"
#include "profile/recording/simulation.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::profile {
namespace {

// Reading is a quarter or more of the work, so further threads would only add their tables.
constexpr unsigned kMostCounters = 4;
// Not worth starting a thread for.
constexpr uint64_t kSmallFile = 4 << 20;

class Dispatcher {
 public:
  Dispatcher(perf::ByteStream bytes, const ReadOptions& options, const CodeFinder& find_code,
             support::Progress& progress)
      : recording_(std::move(bytes), progress), processes_(options, recording_.name()) {
    if (options.simulate_predictor) simulation_.emplace(processes_.modules(), find_code);
  }

  // Any thread may call this. False at the end, or once another call has failed.
  bool next(Workload& work) {
    const std::scoped_lock lock(mutex_);
    work.items.clear();
    work.views.clear();
    if (std::exchange(is_over_, true)) return false;
    const bool has_more = recording_.next(work.batch);
    processes_.modules().learn_build_ids(recording_.metadata().build_ids);
    for (const perf::TimedRecord& record : work.batch.records) dispatch(record, work);
    is_over_ = !has_more;
    return has_more;
  }

  void refuse_damage() const {
    if (!recording_.is_damaged()) return;
    support::fail("{}: it is truncated or overwritten in part; copy it again", recording_.name());
  }

  Profile finish(std::span<SampleCounter> counters, std::vector<std::string>& warnings);

 private:
  void dispatch(perf::TimedRecord record, Workload& work);
  void leave_out(const perf::TimedRecord& record, Fate fate);
  uint64_t elapsed(uint64_t time);
  void warn_of_stacks(const Profile& profile, std::vector<std::string>& warnings) const;

  std::mutex mutex_;
  bool is_over_ = false;
  perf::Recording recording_;
  Processes processes_;
  std::optional<Simulation> simulation_;
  absl::flat_hash_map<const perf::Event*, Accounting> left_out_;
  std::optional<uint64_t> start_time_;
  uint64_t now_ = 0;
  // Whose mappings the workload's last view shows.
  std::optional<uint32_t> viewed_pid_;
};

void Dispatcher::dispatch(perf::TimedRecord record, Workload& work) {
  const uint32_t type = perf::header_of(record.bytes()).type;
  if (type != PERF_RECORD_SAMPLE) {
    processes_.apply(record.bytes());
    viewed_pid_.reset();
    if (type == PERF_RECORD_EXIT && simulation_) {
      simulation_->end_thread(perf::parse_fork(record.bytes(), recording_.name()).child.tid);
    }
    return;
  }
  if (record.event == nullptr) return leave_out(record, Fate::Damaged);
  const perf::Thread thread = processes_.resolve(record.event->thread_of_sample(record.bytes()));
  if (!processes_.is_wanted(thread)) return leave_out(record, Fate::OtherProcesses);
  if (work.views.empty() || viewed_pid_ != thread.pid) {
    work.views.push_back({processes_.space_of(thread.pid), processes_.kernel()});
    viewed_pid_ = thread.pid;
  }
  record.time = elapsed(record.time);
  work.items.push_back({record, static_cast<uint32_t>(work.views.size() - 1)});
  if (simulation_) simulation_->run(record, thread.tid, work.views.back());
}

void Dispatcher::leave_out(const perf::TimedRecord& record, Fate fate) {
  Accounting& accounting = left_out_[record.event];
  ++accounting.samples[fate];
  if (record.event == nullptr) return;
  if (const auto sample = record.event->parse_sample(record.bytes())) {
    accounting.branches[fate] += sample->branch_count();
  }
}

// Always advances, so that samples with no time keep their order and each thread's first sight of
// an address is its earliest.
uint64_t Dispatcher::elapsed(uint64_t time) {
  if (!start_time_) start_time_ = time;
  return now_ = 1 + std::max(now_, time - std::min(time, *start_time_));
}

Profile Dispatcher::finish(std::span<SampleCounter> counters, std::vector<std::string>& warnings) {
  const perf::Metadata& metadata = recording_.metadata();
  Collector collector(processes_.modules(), metadata.events);
  for (SampleCounter& counter : counters) collector.add(counter.events());
  if (simulation_) collector.add(simulation_->sites());
  Profile profile = collector.finish();
  for (const auto& [event, accounting] : left_out_) {
    add(profile.events[event == nullptr ? "undeclared" : event->name()], accounting);
  }
  profile.lost_samples = metadata.lost_samples();
  warnings.insert(warnings.end(), recording_.warnings().begin(), recording_.warnings().end());
  warn_of_stacks(profile, warnings);
  return profile;
}

void Dispatcher::warn_of_stacks(const Profile& profile, std::vector<std::string>& warnings) const {
  if (profile.accounting().branches[Fate::NotATrace] == 0) return;
  const bool has_call_stacks =
      std::ranges::count(recording_.metadata().events.all(), perf::BranchMode::CallStack,
                         &perf::Event::branch_mode) != 0;
  warnings.push_back(fmt::format(
      "{}: its branch stacks hold {}, not traces, so only the sampled addresses count; for traces "
      "record with 'perf record -j any,u' or 'temper record'",
      recording_.name(), has_call_stacks ? "call stacks" : "only some kinds of branch"));
}

}  // namespace

Profile read_recording(perf::ByteStream bytes, const ReadOptions& options,
                       const CodeFinder& find_code, support::Progress& progress,
                       std::vector<std::string>& warnings) {
  const bool is_small = bytes.size().value_or(kSmallFile) < kSmallFile;
  Dispatcher dispatcher(std::move(bytes), options, find_code, progress);
  std::vector<SampleCounter> counters(is_small ? 1
                                               : std::min(support::thread_count(), kMostCounters));
  support::parallel_for(counters.size(), [&](size_t index) {
    for (Workload work; dispatcher.next(work);) counters[index].count(work, options);
  });
  if (options.refuses_damage) dispatcher.refuse_damage();
  return dispatcher.finish(counters, warnings);
}

}  // namespace temper::profile
