#pragma once

// What the pictures of a heatmap have in common: rows of buckets, and six bands of heat.

#include <array>
#include <span>
#include <vector>

#include "report/heat/heat.h"

namespace temper::report {

// The bands' bounds rise geometrically up to the highest count.
class Bands {
 public:
  static constexpr size_t kCount = 6;

  explicit Bands(const Heatmap& map);
  size_t of(uint64_t count) const;
  // A band holds the counts above its floor, up to and including its ceiling.
  uint64_t floor(size_t band) const { return band == 0 ? 0 : ceilings_[band - 1]; }
  uint64_t ceiling(size_t band) const { return ceilings_[band]; }

 private:
  std::array<uint64_t, kCount> ceilings_{};
};

struct Row {
  uint64_t address = 0;
  std::span<const Bucket> buckets;  // the filled ones
  bool follows_gap = false;         // empty rows before it were left out
};

// The rows from the first filled bucket to the last, less any run of over `longest_gap` empty ones.
std::vector<Row> rows_of(const Heatmap& map, uint64_t columns, uint64_t longest_gap);

}  // namespace temper::report
