#include "record/lookahead/pace.h"

#include <algorithm>

namespace temper::record {
namespace {

constexpr double kDefaultFrequency = 100;
// At the default rate, the share of a thread's time that stops may take.
// The program loses about half as much again, to caches that the stops have cooled.
constexpr double kCostLimit = 0.015;
// Low enough that under one in a thousand short requests meets a sample.
constexpr double kServerCostLimit = 0.005;
// The part of a stop that the tracer cannot time: the signal, two wake-ups and cooled caches.
constexpr double kUnseenCost = 60e3;
constexpr double kCostMemory = 32;  // samples
// The first samples have the most to translate.
constexpr double kFirstCost = 300e3;
// In a server, a sample ends after this long, as a request is waiting.
// Code that is new to the emulator would otherwise take several milliseconds.
constexpr uint64_t kLongestSample = 400'000;

// When fitting the rate to the run, the period is this share of the run so far, until it reaches
// the one asked for...
constexpr double kEarlyShare = 1.0 / 32;
constexpr double kShortestPeriod = 100e3;
// ...and slowly grows again once there are this many branches.
constexpr double kAmpleBranches = 500e6;

}  // namespace

Pace::Pace(const Options& options, bool is_running)
    : asked_period_(1e9 / (options.frequency ? *options.frequency : kDefaultFrequency)),
      limits_cost_(!options.frequency),
      spares_server_(limits_cost_ && is_running),
      fits_run_(options.fits_rate_to_run),
      recent_cost_(spares_server_ ? kLongestSample + 2 * kUnseenCost : kFirstCost) {}

uint64_t Pace::period() const {
  if (limits_cost_)
    return std::max(asked_period_, recent_cost_ / (spares_server_ ? kServerCostLimit : kCostLimit));
  if (!fits_run_) return asked_period_;
  const double surplus = std::max(1.0, branches_ / kAmpleBranches);
  return std::min(std::max(run_time_ * kEarlyShare, kShortestPeriod),
                  asked_period_ * surplus * surplus);
}

uint64_t Pace::interval_between(double least, double most) {
  // A period of 0 would turn the kernel's clock off.
  return 1 + period() * std::uniform_real_distribution(least, most)(random_);
}

uint64_t Pace::first_interval() { return interval_between(0, 1); }
uint64_t Pace::next_interval() { return interval_between(0.75, 1.25); }

std::optional<uint64_t> Pace::time_left(uint64_t so_far) const {
  if (!spares_server_) return std::nullopt;
  return kLongestSample - std::min(so_far, kLongestSample);
}

void Pace::count_sample() {
  run_time_ += period();
  recent_cost_ -= recent_cost_ / kCostMemory;
}

uint64_t Pace::count_stop(uint64_t duration, uint64_t branches) {
  recent_cost_ += (duration + kUnseenCost) / kCostMemory;
  branches_ += branches;
  return duration + kUnseenCost;
}

}  // namespace temper::record
