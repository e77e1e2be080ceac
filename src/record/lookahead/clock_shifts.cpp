#include "record/lookahead/clock_shifts.h"

#include <algorithm>

namespace temper::record {
namespace {

constexpr uint64_t kShortestShift = 12'000'000;
// Making a clock costs tens of microseconds, and a server may have thousands of idle threads.
constexpr uint64_t kShiftForEachThread = 250'000;

}  // namespace

bool ClockShifts::advance(uint64_t time, size_t thread_count) {
  if (time < next_change_) return false;
  is_on_ = !is_on_;
  const uint64_t shift = std::max(kShortestShift, kShiftForEachThread * thread_count);
  // Rests vary, so that no periodic job keeps step with them.
  const uint64_t rest = (kSpeedUp - 1) * shift;
  next_change_ =
      time + (is_on_ ? shift : std::uniform_int_distribution(rest / 2, rest * 3 / 2)(random_));
  return true;
}

}  // namespace temper::record
