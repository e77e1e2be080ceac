#pragma once

#include <cstdint>
#include <vector>

#include "source/model.h"

namespace temper::source {

// How the counts are spread. Both compilers take their thresholds of hotness from this.
struct Summary {
  struct Cutoff {
    uint32_t per_million = 0;
    // The largest `counts_needed` counts, none below `least_count`, make up that share of the sum.
    uint64_t least_count = 0;
    uint64_t counts_needed = 0;
  };

  uint64_t sum = 0;
  uint64_t largest = 0;
  uint64_t largest_head = 0;
  uint64_t counts = 0;
  std::vector<Cutoff> cutoffs;
};

Summary summarize(const Profile& profile);

}  // namespace temper::source
