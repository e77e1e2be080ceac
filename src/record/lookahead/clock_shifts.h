#pragma once

#include <cstddef>
#include <cstdint>
#include <random>

namespace temper::record {

// The kernel stops and starts a thread's clock whenever the thread sleeps and wakes. That takes 1
// or 2 microseconds, or 3% of a server that sleeps after each short request, and half as much for a
// disabled clock. So a server's clocks exist only in short shifts, and tick that much more often:
// each moment of CPU time is still as likely to be sampled as any other. Times are in nanoseconds.
class ClockShifts {
 public:
  static constexpr uint64_t kSpeedUp = 8;

  bool is_on() const { return is_on_; }
  uint64_t next_change() const { return next_change_; }
  // Returns whether a shift has just begun or ended.
  bool advance(uint64_t time, size_t thread_count);

 private:
  bool is_on_ = false;
  uint64_t next_change_ = 0;
  std::minstd_rand random_{std::random_device{}()};
};

}  // namespace temper::record
