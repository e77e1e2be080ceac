#pragma once

// Freestanding: this is compiled both into temper and into the programs that it instruments.

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

namespace temper::runtime {

// Stands in for the hardware where that reports no mispredictions: a table of two-bit saturating
// counters. It keeps no history, so it also misses patterns that a real processor would learn.
// All-zero memory is a predictor in its first state.
class BranchPredictor {
 public:
  static constexpr uint32_t kCounters = 4096;

  // Learns one outcome of a conditional branch, and says whether it had predicted the other.
  // `branch` is any number that tells branches apart, such as an address or a block's number.
  constexpr bool mispredicts(uint64_t branch, bool taken) {
    uint8_t& counter = counters_[branch % kCounters];
    const bool predicted_taken = counter >= kWeaklyTaken;
    if (taken && counter < kStronglyTaken) ++counter;
    if (!taken && counter > 0) --counter;
    return predicted_taken != taken;
  }

 private:
  static constexpr uint8_t kWeaklyTaken = 2;
  static constexpr uint8_t kStronglyTaken = 3;

  uint8_t counters_[kCounters] = {};
};

}  // namespace temper::runtime
