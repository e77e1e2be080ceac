#pragma once

#include <cstdint>
#include <random>

#include "record/record.h"

namespace temper::record {

// Decides how much CPU time a thread gets between samples. Times are in nanoseconds.
class Pace {
 public:
  Pace(const Options& options, bool is_running);

  // A running process at the default rate is taken for a server, whose requests must not wait.
  bool spares_server() const { return spares_server_; }

  uint64_t period() const;
  // Random, so that short threads get their share and no loop keeps step with the clock.
  uint64_t first_interval();
  uint64_t next_interval();

  // How long the rest of a sample may keep a thread waiting, when it has waited `so_far`.
  std::optional<uint64_t> time_left(uint64_t so_far) const;

  void count_sample();
  // How long sampling kept a thread from running, and what it gave.
  // Returns that time with the part that cannot be measured.
  uint64_t count_stop(uint64_t duration, uint64_t branches);

 private:
  uint64_t interval_between(double least, double most);

  double asked_period_;
  bool limits_cost_;
  bool spares_server_;
  bool fits_run_;
  double recent_cost_;  // for each sample
  double run_time_ = 0;
  double branches_ = 0;
  std::minstd_rand random_{std::random_device{}()};
};

}  // namespace temper::record
