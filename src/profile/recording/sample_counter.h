#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <vector>

#include "perf/recording.h"
#include "profile/recording/processes.h"
#include "profile/recording/step_table.h"

namespace temper::profile {

// Samples whose mappings have been looked up, so that any thread can count them.
struct Workload {
  struct Item {
    perf::TimedRecord record;  // its time is as in FirstRun
    uint32_t view;
  };
  perf::Batch batch;
  std::vector<Item> items;
  std::vector<MemoryView> views;
};

struct Hits {
  uint64_t count = 0;
  uint64_t period = 0;
  uint64_t first_time = 0;
};

// What one thread has counted of one event, by Location.
struct EventCounts {
  StepTable steps;
  absl::flat_hash_map<Location, Hits> plain_samples;
  // Samples with a trace, by the region of their address.
  std::vector<uint64_t> traced_samples;
  absl::flat_hash_map<std::vector<Location>, Hits> stacks;
  // Only what was dropped or filtered out.
  Accounting accounting;
  bool has_mispredict_flags = false;
};

// Reads a branch stack as hardware gives it, and returns the steps that really happened, newest
// first. `buffer` holds the result.
std::span<const Step> read_trace(const perf::Sample& sample, uint64_t time, Locator& locator,
                                 std::vector<Step>& buffer, Tally& dropped);

class SampleCounter {
 public:
  void count(const Workload& work, const ReadOptions& options);
  // By perf::Event::index().
  std::deque<EventCounts>& events() { return events_; }

 private:
  void count(const perf::TimedRecord& record, bool with_stack, EventCounts& into);
  std::vector<Location> call_stack(const perf::Sample& sample, perf::BranchMode mode);

  std::deque<EventCounts> events_;
  Locator locator_;
  std::vector<Step> steps_;
};

}  // namespace temper::profile
