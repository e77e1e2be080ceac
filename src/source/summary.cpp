#include "source/summary.h"

#include <algorithm>

namespace temper::source {
namespace {

constexpr uint32_t kCutoffs[] = {10000,  100000, 200000, 300000, 400000, 500000, 600000, 700000,
                                 800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999};

}  // namespace

Summary summarize(const Profile& profile) {
  Summary summary;
  std::vector<uint64_t> counts;
  for (const Function& function : profile.functions) {
    summary.largest_head = std::max(summary.largest_head, function.body.head);
    for_each_instance(function.name, function.body, [&](std::string_view, const Instance& part) {
      summary.counts += part.positions.size();
      for (const auto& [position, tally] : part.positions) {
        if (tally.count != 0) counts.push_back(tally.count);
        summary.sum = saturating_add(summary.sum, tally.count);
      }
    });
  }
  std::ranges::sort(counts, std::greater());
  summary.largest = counts.empty() ? 0 : counts[0];

  size_t taken = 0;
  uint64_t reached = 0;
  for (const uint32_t cutoff : kCutoffs) {
    const auto goal = static_cast<uint64_t>(static_cast<long double>(summary.sum) * cutoff / 1e6L);
    // Equal counts go together.
    while (taken < counts.size() &&
           (taken == 0 || reached < goal || counts[taken] == counts[taken - 1])) {
      reached = saturating_add(reached, counts[taken++]);
    }
    summary.cutoffs.push_back({cutoff, taken == 0 ? 0 : counts[taken - 1], taken});
  }
  return summary;
}

}  // namespace temper::source
