#include "profile/recording/step_table.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <new>
#include <utility>

namespace temper::profile {
namespace {

constexpr size_t kFirstSize = 1024;
constexpr size_t kHugePage = 2 << 20;

}  // namespace

void StepTable::FreeSlots::operator()(Step* slots) const { std::free(slots); }

inline uint64_t StepTable::hash_of(const Step& step) {
  const uint64_t rest = step.to + (step.detail % Step::kOnce << 32);
  return step.from * 0x9e3779b97f4a7c15 + rest * 0xd6e8feb86659fd93;
}

inline void StepTable::insert(const Step& step, uint64_t hash) {
  for (size_t index = hash >> shift_;; index = (index + 1) & (slots_.size() - 1)) {
    Step& slot = slots_[index];
    if (slot.detail == 0) [[unlikely]] {
      slot = step;
      ++used_;
      return;
    }
    const uint64_t difference =
        (slot.from ^ step.from) | (slot.to ^ step.to) | (slot.detail ^ step.detail) % Step::kOnce;
    if (difference == 0) [[likely]] {
      slot.detail += Step::kOnce;
      return;
    }
  }
}

void StepTable::add(std::span<const Step> steps) {
  while (2 * (used_ + steps.size() + kQueueLength) > slots_.size()) grow();
  for (const Step& step : steps) {
    const size_t place = added_++ % kQueueLength;
    if (queue_[place].detail != 0) insert(queue_[place], hashes_[place]);
    queue_[place] = step;
    hashes_[place] = hash_of(step);
    __builtin_prefetch(&slots_[hashes_[place] >> shift_], 1);
  }
}

void StepTable::grow() {
  const size_t count = std::max(kFirstSize, 2 * slots_.size());
  const size_t bytes = count * sizeof(Step);
  auto* fresh = static_cast<Step*>(std::aligned_alloc(std::min(bytes, kHugePage), bytes));
  if (fresh == nullptr) throw std::bad_alloc();
  // Best effort: on small pages, most look-ups in a large table miss the TLB as well.
  if (bytes >= kHugePage) madvise(fresh, bytes, MADV_HUGEPAGE);
  std::uninitialized_fill_n(fresh, count, Step{});
  const auto old_memory = std::exchange(memory_, std::unique_ptr<Step, FreeSlots>(fresh));
  shift_ = 64 - std::countr_zero(count);
  used_ = 0;
  for (const Step& step : std::exchange(slots_, {fresh, count})) {
    if (step.detail != 0) insert(step, hash_of(step));
  }
}

void StepTable::move_to(std::vector<Step>& steps) {
  for (size_t waited = 0; waited < kQueueLength; ++waited) {
    const size_t place = added_++ % kQueueLength;
    if (queue_[place].detail != 0) insert(queue_[place], hashes_[place]);
  }
  steps.reserve(steps.size() + used_);
  std::ranges::copy_if(std::exchange(slots_, {}), std::back_inserter(steps),
                       [](const Step& step) { return step.detail != 0; });
  memory_.reset();
}

}  // namespace temper::profile
