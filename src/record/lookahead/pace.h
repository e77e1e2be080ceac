#pragma once

#include <cstdint>
#include <random>

#include "record/record.h"

namespace temper::record {

// Decides how much CPU time a thread gets between samples. Times are in nanoseconds.
class Pace {
 public:
  explicit Pace(const Options& options);

  uint64_t period() const;
  // Random, so that short threads get their share and no loop keeps step with the clock.
  uint64_t first_interval();
  uint64_t next_interval();

  void count_sample();
  // How long sampling kept a thread from running, and what it gave.
  void count_stop(uint64_t duration, uint64_t branches);

 private:
  uint64_t interval_between(double least, double most);

  double asked_period_;
  bool limits_cost_;
  bool fits_run_;
  double recent_cost_ = 300e3;  // for each sample; the first ones have the most to translate
  double run_time_ = 0;
  double branches_ = 0;
  std::minstd_rand random_{std::random_device{}()};
};

}  // namespace temper::record
