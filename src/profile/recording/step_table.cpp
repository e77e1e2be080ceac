#include "profile/recording/step_table.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace temper::profile {
namespace {

constexpr size_t kFirstSize = 1024;
constexpr size_t kGroup = 64;

}  // namespace

inline size_t StepTable::home_of(const Step& step) const {
  const uint64_t rest = step.to + (step.detail % Step::kOnce << 32);
  return (step.from * 0x9e3779b97f4a7c15 + rest * 0xd6e8feb86659fd93) >> shift_;
}

inline void StepTable::insert(const Step& step, size_t home) {
  for (size_t index = home;; index = (index + 1) & (slots_.size() - 1)) {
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
  std::array<size_t, kGroup> homes;  // NOLINT(*-member-init): filled before it is read
  while (!steps.empty()) {
    if (2 * (used_ + kGroup) > slots_.size()) grow();
    const size_t count = std::min(kGroup, steps.size());
    for (size_t index = 0; index < count; ++index) {
      homes[index] = home_of(steps[index]);
      __builtin_prefetch(&slots_[homes[index]], 1);
    }
    for (size_t index = 0; index < count; ++index) insert(steps[index], homes[index]);
    steps = steps.subspan(count);
  }
}

void StepTable::grow() {
  std::vector<Step> old(std::max(kFirstSize, 2 * slots_.size()));
  std::swap(old, slots_);
  shift_ = 64 - std::countr_zero(slots_.size());
  used_ = 0;
  for (const Step& step : old) {
    if (step.detail != 0) insert(step, home_of(step));
  }
}

std::vector<Step> StepTable::take() {
  std::erase_if(slots_, [](const Step& step) { return step.detail == 0; });
  used_ = 0;
  return std::exchange(slots_, {});
}

}  // namespace temper::profile
