#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <string>

#include "perf/format.h"
#include "support/bytes.h"

namespace temper::perf {

enum class BranchMode : uint8_t {
  None,
  Trace,      // every taken branch
  Filtered,   // only some kinds, so nothing is known of what ran in between
  CallStack,  // the calls that have not returned yet
};

// The fields of a sample that temper uses. The views point into the record.
struct Sample {
  uint16_t cpu_mode = 0;  // PERF_RECORD_MISC_USER and so on
  uint64_t address = 0;
  uint64_t period = 1;
  support::Bytes call_chain;
  support::Bytes branches;

  size_t branch_count() const { return branches.size() / sizeof(BranchEntry); }
  BranchEntry branch(size_t index) const {
    return support::load<BranchEntry>(&branches[index * sizeof(BranchEntry)]);
  }
};

struct Thread {
  uint32_t pid = 0;
  uint32_t tid = 0;
};

// One thing that perf counted, and the layout of its records.
class Event {
 public:
  // `attribute` is a perf_event_attr of any size.
  Event(support::Bytes attribute, uint32_t index);

  uint32_t index() const { return index_; }
  // The same for like events: no modifiers, and no PMU for the generic ones.
  std::string name() const;
  void set_recorded_name(std::string_view name) { recorded_name_ = name; }
  BranchMode branch_mode() const;

  // Each takes a whole record. A missing field reads as nothing, or as 0.
  std::optional<uint64_t> id_of(support::Bytes record) const;
  uint64_t time_of(support::Bytes record) const;
  std::optional<Thread> thread_of_sample(support::Bytes record) const;
  // Nothing if the record is too short for its fields.
  std::optional<Sample> parse_sample(support::Bytes record) const;

 private:
  bool has(uint64_t field) const { return (attribute_.sample_type & field) != 0; }
  size_t size_of(uint64_t fields) const;
  bool skip_counter_values(support::Bytes& rest) const;

  perf_event_attr attribute_{};
  uint32_t index_;
  std::string recorded_name_;
  // Where a sample's fields start.
  size_t address_at_, thread_at_, time_at_, id_at_, period_at_, variable_at_;
};

// "cycles:u" and "cpu_core/cycles/P" are both "cycles".
std::string plain_event_name(std::string_view name);

class EventTable {
 public:
  // `ids` are the 64-bit numbers by which records name the event.
  void add(support::Bytes attribute, support::Bytes ids);
  void add_id(uint64_t id, uint64_t index);
  void set_name(uint64_t id, std::string_view name);

  // Null for a sample of an event that was never declared.
  const Event* owner_of(support::Bytes record) const;
  // References stay valid as events are added.
  std::deque<Event>& all() { return events_; }
  const std::deque<Event>& all() const { return events_; }

 private:
  std::deque<Event> events_;
  absl::flat_hash_map<uint64_t, Event*> by_id_;
};

inline perf_event_header header_of(support::Bytes record) {
  return support::load<perf_event_header>(record.data());
}

}  // namespace temper::perf
