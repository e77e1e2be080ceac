#include "perf/event.h"

#include <fmt/core.h>

#include <algorithm>

namespace temper::perf {
namespace {

using support::Bytes;

constexpr size_t kWord = sizeof(uint64_t);

// Indexed by perf_event_attr::config.
constexpr std::array kHardwareNames{"cycles",
                                    "instructions",
                                    "cache-references",
                                    "cache-misses",
                                    "branches",
                                    "branch-misses",
                                    "bus-cycles",
                                    "stalled-cycles-frontend",
                                    "stalled-cycles-backend",
                                    "ref-cycles"};
constexpr std::array kSoftwareNames{
    "cpu-clock",    "task-clock",   "page-faults",      "context-switches", "cpu-migrations",
    "minor-faults", "major-faults", "alignment-faults", "emulation-faults", "dummy"};

std::optional<uint64_t> word_at(Bytes record, size_t offset) {
  if (offset > record.size() || record.size() - offset < kWord) return std::nullopt;
  return support::load<uint64_t>(&record[offset]);
}

// Moves `count` items off the front of `rest`, if it has them.
std::optional<Bytes> take(Bytes& rest, uint64_t count, size_t size_each) {
  if (count > rest.size() || count * size_each > rest.size()) return std::nullopt;
  const Bytes taken = rest.first(count * size_each);
  rest = rest.subspan(taken.size());
  return taken;
}

// A count, `gap` bytes, and that many items.
template <class Count>
std::optional<Bytes> take_list(Bytes& rest, size_t gap, size_t size_each) {
  const std::optional<Bytes> head = take(rest, 1, sizeof(Count) + gap);
  return head ? take(rest, support::load<Count>(head->data()), size_each) : std::nullopt;
}

bool is_sample(Bytes record) { return header_of(record).type == PERF_RECORD_SAMPLE; }

size_t words_for(uint64_t bits) {
  size_t size = 0;
  for (; bits != 0; bits &= bits - 1) size += kWord;
  return size;
}

}  // namespace

Event::Event(Bytes attribute, uint32_t index) : index_(index) {
  std::copy_n(attribute.begin(), std::min(attribute.size(), sizeof attribute_),
              reinterpret_cast<uint8_t*>(&attribute_));
  address_at_ = sizeof(perf_event_header) + size_of(PERF_SAMPLE_IDENTIFIER);
  thread_at_ = address_at_ + size_of(PERF_SAMPLE_IP);
  time_at_ = thread_at_ + size_of(PERF_SAMPLE_TID);
  id_at_ = time_at_ + size_of(PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR);
  period_at_ = id_at_ + size_of(PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  variable_at_ = period_at_ + size_of(PERF_SAMPLE_PERIOD);
}

size_t Event::size_of(uint64_t fields) const { return words_for(attribute_.sample_type & fields); }

std::string Event::name() const {
  // On hybrid processors the upper half names the kind of core.
  const uint32_t generic = attribute_.config;
  if (attribute_.type == PERF_TYPE_HARDWARE && generic < kHardwareNames.size()) {
    return kHardwareNames[generic];
  }
  if (attribute_.type == PERF_TYPE_SOFTWARE && generic < kSoftwareNames.size()) {
    return kSoftwareNames[generic];
  }
  if (!recorded_name_.empty()) return plain_event_name(recorded_name_);
  if (attribute_.type == PERF_TYPE_RAW) return fmt::format("r{:x}", attribute_.config);
  return fmt::format("type{}-r{:x}", attribute_.type, attribute_.config);
}

BranchMode Event::branch_mode() const {
  constexpr uint64_t kFilters = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
                                PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
                                PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL |
                                PERF_SAMPLE_BRANCH_ABORT_TX;
  const uint64_t type = attribute_.branch_sample_type;
  if (!has(PERF_SAMPLE_BRANCH_STACK)) return BranchMode::None;
  if ((type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) return BranchMode::CallStack;
  const bool filtered = (type & PERF_SAMPLE_BRANCH_ANY) == 0 && (type & kFilters) != 0;
  return filtered ? BranchMode::Filtered : BranchMode::Trace;
}

// Records other than samples may end in thread, time, id, stream, CPU and identifier.
std::optional<uint64_t> Event::id_of(Bytes record) const {
  if (!has(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) return std::nullopt;
  const bool has_identifier = has(PERF_SAMPLE_IDENTIFIER);
  if (is_sample(record)) return word_at(record, has_identifier ? kWord : id_at_);
  if (attribute_.sample_id_all == 0) return std::nullopt;
  const size_t after = has_identifier ? 0 : size_of(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
  return word_at(record, record.size() - after - kWord);
}

uint64_t Event::time_of(Bytes record) const {
  if (!has(PERF_SAMPLE_TIME)) return 0;
  size_t offset = time_at_;
  if (!is_sample(record)) {
    if (attribute_.sample_id_all == 0) return 0;
    offset = record.size() - size_of(PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                     PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER);
  }
  const uint64_t time = word_at(record, offset).value_or(0);
  return time == UINT64_MAX ? 0 : time;
}

std::optional<Thread> Event::thread_of_sample(Bytes record) const {
  if (!has(PERF_SAMPLE_TID) || !word_at(record, thread_at_)) return std::nullopt;
  return support::load<Thread>(&record[thread_at_]);
}

bool Event::skip_counter_values(Bytes& rest) const {
  constexpr uint64_t kFormatLost = 1U << 4;
  const uint64_t format = attribute_.read_format;
  const size_t times =
      words_for(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
  const size_t value = kWord + words_for(format & (PERF_FORMAT_ID | kFormatLost));
  if ((format & PERF_FORMAT_GROUP) == 0) return take(rest, 1, times + value).has_value();
  return take_list<uint64_t>(rest, times, value).has_value();
}

std::optional<Sample> Event::parse_sample(Bytes record) const {
  if (record.size() < variable_at_) return std::nullopt;
  Sample sample;
  sample.cpu_mode = header_of(record).misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (has(PERF_SAMPLE_IP)) sample.address = support::load<uint64_t>(&record[address_at_]);
  if (has(PERF_SAMPLE_PERIOD)) {
    sample.period = support::load<uint64_t>(&record[period_at_]);
  } else if (attribute_.freq == 0) {
    sample.period = attribute_.sample_period;
  }
  sample.period = std::max<uint64_t>(sample.period, 1);

  Bytes rest = record.subspan(variable_at_);
  if (has(PERF_SAMPLE_READ) && !skip_counter_values(rest)) return std::nullopt;
  if (has(PERF_SAMPLE_CALLCHAIN)) {
    const std::optional<Bytes> chain = take_list<uint64_t>(rest, 0, kWord);
    if (!chain) return std::nullopt;
    sample.call_chain = *chain;
  }
  if (has(PERF_SAMPLE_RAW) && !take_list<uint32_t>(rest, 0, 1)) return std::nullopt;
  if (has(PERF_SAMPLE_BRANCH_STACK)) {
    const size_t index = words_for(attribute_.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
    const std::optional<Bytes> stack = take_list<uint64_t>(rest, index, sizeof(BranchEntry));
    if (!stack) return std::nullopt;
    sample.branches = *stack;
  }
  return sample;
}

std::string plain_event_name(std::string_view name) {
  constexpr std::string_view kModifiers = "ukhIGHpPSDWebR";
  const size_t last = name.find_last_of(":/");
  if (last != std::string_view::npos &&
      name.find_first_not_of(kModifiers, last + 1) == std::string_view::npos) {
    const bool has_pmu = name[last] == '/';
    name = name.substr(0, last);
    // "intel_pt//" has nothing but its PMU.
    if (has_pmu)
      name = name.ends_with('/') ? name.substr(0, last - 1) : name.substr(name.find('/') + 1);
  }
  return std::string(name == "cpu-cycles" ? "cycles" : name);
}

void EventTable::add(Bytes attribute, Bytes ids) {
  const uint32_t index = events_.size();
  events_.emplace_back(attribute, index);
  for (size_t offset = 0; const auto id = word_at(ids, offset); offset += kWord) add_id(*id, index);
}

void EventTable::add_id(uint64_t id, uint64_t index) {
  if (index < events_.size()) by_id_[id] = &events_[index];
}

void EventTable::set_name(uint64_t id, std::string_view name) {
  if (const auto found = by_id_.find(id); found != by_id_.end()) {
    found->second->set_recorded_name(name);
  }
}

const Event* EventTable::owner_of(Bytes record) const {
  if (events_.empty()) return nullptr;
  const Event& first = events_.front();
  // perf puts the id in the same place for all events. What it makes up itself has id 0.
  const uint64_t id = events_.size() == 1 ? 0 : first.id_of(record).value_or(0);
  if (id == 0) return &first;
  if (const auto found = by_id_.find(id); found != by_id_.end()) return found->second;
  return is_sample(record) ? nullptr : &first;
}

}  // namespace temper::perf
