#include "profile/binary_counts.h"

#include <algorithm>
#include <tuple>

#include "support/error.h"

namespace temper::profile {
namespace {

using support::AddressRange;

// For each kind of entry: what tells two apart, and how two alike become one.
auto key(const BranchCount& entry) { return std::pair(entry.from, entry.to); }
auto key(const RangeCount& entry) { return std::pair(entry.first, entry.last); }
auto key(const AddressRange& entry) { return std::pair(entry.begin, entry.end); }
auto key(const StackCount& entry) { return std::tie(entry.frames); }
uint64_t key(const auto& entry) { return entry.address; }

void grow(uint64_t& count, uint64_t more) { count = checked_sum(count, more); }

void join(BranchCount& into, const BranchCount& more) {
  grow(into.count, more.count);
  grow(into.mispredicts, more.mispredicts);
}
void join(RangeCount& into, const RangeCount& more) { grow(into.count, more.count); }
void join(FirstRun& into, const FirstRun& more) { into.time = std::min(into.time, more.time); }
void join(PredictionCount& into, const PredictionCount& more) {
  grow(into.executed, more.executed);
  grow(into.mispredicts, more.mispredicts);
}
void join(AddressRange& into, const AddressRange& more) { into.end = std::max(into.end, more.end); }
template <class SampleOrStack>
void join(SampleOrStack& into, const SampleOrStack& more) {
  grow(into.count, more.count);
  grow(into.period, more.period);
}

constexpr auto kByKey = [](const auto& a, const auto& b) { return key(a) < key(b); };

bool are_one(const AddressRange& a, const AddressRange& b) { return a.overlaps(b); }
bool are_one(const auto& a, const auto& b) { return key(a) == key(b); }

template <class Entry>
void join_neighbours(std::vector<Entry>& list) {
  size_t kept = 0;
  for (Entry& entry : list) {
    if (kept != 0 && are_one(list[kept - 1], entry)) {
      join(list[kept - 1], entry);
    } else {
      std::swap(list[kept++], entry);
    }
  }
  list.resize(kept);
}

void for_each_list(const auto& visit) {
  visit(&BinaryCounts::branches);
  visit(&BinaryCounts::ranges);
  visit(&BinaryCounts::samples);
  visit(&BinaryCounts::loose_ends);
  visit(&BinaryCounts::first_runs);
  visit(&BinaryCounts::simulated);
  visit(&BinaryCounts::stacks);
  visit(&BinaryCounts::partial);
}

[[noreturn]] void fail_too_large() {
  support::fail("a count no longer fits in 64 bits; use smaller weights or fewer profiles");
}

}  // namespace

uint64_t checked_sum(uint64_t a, uint64_t b) {
  if (__builtin_add_overflow(a, b, &a)) fail_too_large();
  return a;
}

uint64_t checked_product(uint64_t a, uint64_t b) {
  if (__builtin_mul_overflow(a, b, &a)) fail_too_large();
  return a;
}

void normalize(BinaryCounts& counts) {
  for_each_list([&](auto member) {
    auto& list = counts.*member;
    if (!std::is_sorted(list.begin(), list.end(), kByKey))
      std::sort(list.begin(), list.end(), kByKey);
    join_neighbours(list);
  });
}

void add(BinaryCounts& into, BinaryCounts more) {
  into.evidence = std::max(into.evidence, more.evidence);
  into.has_mispredict_flags |= more.has_mispredict_flags;
  for_each_list([&](auto member) {
    auto& list = into.*member;
    auto& other = more.*member;
    if (list.empty()) std::swap(list, other);
    if (other.empty()) return;
    const auto middle = list.insert(list.end(), other.begin(), other.end());
    std::inplace_merge(list.begin(), middle, list.end(), kByKey);
    join_neighbours(list);
  });
}

void rescale(BinaryCounts& counts, absl::FunctionRef<uint64_t(uint64_t)> new_count) {
  for_each_list([&](auto member) {
    for (auto& entry : counts.*member) {
      if constexpr (requires { entry.count; }) entry.count = new_count(entry.count);
      if constexpr (requires { entry.period; }) entry.period = new_count(entry.period);
      if constexpr (requires { entry.executed; }) entry.executed = new_count(entry.executed);
      if constexpr (requires { entry.mispredicts; })
        entry.mispredicts = new_count(entry.mispredicts);
    }
  });
}

void translate(BinaryCounts& counts, absl::FunctionRef<uint64_t(uint64_t)> new_address) {
  const auto move = [&](uint64_t& address) {
    if (address != kOutside) address = new_address(address);
    return address != kOutside;
  };
  const auto move_span = [&](uint64_t& first, uint64_t& last) {
    const uint64_t length = last - first;
    return move(first) && move(last) && last - first == length;
  };
  for_each_list([&](auto member) {
    auto& list = counts.*member;
    size_t kept = 0;
    for (auto& entry : list) {
      bool stays = true;
      if constexpr (requires { entry.from; }) {
        stays = move(entry.from);
        stays |= move(entry.to);
      } else if constexpr (requires { entry.first; }) {
        stays = move_span(entry.first, entry.last);
      } else if constexpr (requires { entry.end; }) {
        stays = move_span(entry.begin, --entry.end);
        ++entry.end;
      } else if constexpr (requires { entry.frames; }) {
        std::ranges::for_each(entry.frames, move);
      } else {
        stays = move(entry.address);
      }
      if (stays) std::swap(list[kept++], entry);
    }
    list.resize(kept);
  });
  normalize(counts);
}

}  // namespace temper::profile
