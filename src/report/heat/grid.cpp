#include "report/heat/grid.h"

#include <algorithm>
#include <cmath>

namespace temper::report {

Bands::Bands(const Heatmap& map) {
  uint64_t highest = 0;
  for (const Bucket& bucket : map.buckets) highest = std::max(highest, bucket.count);
  for (uint64_t step = 1; step < kCount; ++step) {
    const double bound = std::pow(static_cast<double>(highest), static_cast<double>(step) / kCount);
    ceilings_[step - 1] = std::max(step, static_cast<uint64_t>(bound));
  }
  ceilings_.back() = std::max<uint64_t>(kCount, highest);
}

size_t Bands::of(uint64_t count) const {
  return std::ranges::lower_bound(ceilings_, count) - ceilings_.begin();
}

std::vector<Row> rows_of(const Heatmap& map, uint64_t columns, uint64_t longest_gap) {
  const uint64_t span = columns * map.bucket_size;
  std::vector<Row> rows;
  for (std::span<const Bucket> rest = map.buckets; !rest.empty();) {
    const uint64_t address = support::align_down(rest.front().address, span);
    const uint64_t empty_rows = rows.empty() ? 0 : (address - rows.back().address) / span - 1;
    const bool follows_gap = empty_rows > longest_gap;
    for (uint64_t left = follows_gap ? 0 : empty_rows; left > 0; --left) {
      rows.push_back({address - left * span});
    }
    const auto end = std::ranges::partition_point(
        rest, [&](const Bucket& bucket) { return bucket.address - address < span; });
    rows.push_back({address, {rest.begin(), end}, follows_gap});
    rest = {end, rest.end()};
  }
  return rows;
}

}  // namespace temper::report
