#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <span>
#include <vector>

#include "profile/counted_function.h"

namespace temper::profile {

// The entries of a sorted list whose `address` lies in `range`.
template <class Entry>
std::span<const Entry> within(std::type_identity_t<std::span<const Entry>> list,
                              uint64_t Entry::* address, support::AddressRange range) {
  const auto begin = std::ranges::lower_bound(list, range.begin, {}, address);
  return {begin, std::ranges::lower_bound(begin, list.end(), range.end, {}, address)};
}

inline uint64_t surplus(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }

struct ObservedBlock {
  // How often traces ran over its first instruction, and over its instructions on average.
  uint64_t first = 0;
  uint64_t mean = 0;
  // Arrivals and departures by no edge of the graph: calls, returns, unknown jumps, the unwinder.
  uint64_t entering = 0;
  uint64_t leaving = 0;
  // Plain samples, in units of the mean period, less those that a stall explains.
  double samples = 0;
  // The counts are of an older build, which had no such block.
  bool is_guess = false;
};

// One function's counts just as they were seen, so not yet consistent.
struct Observed {
  support::IdVector<cfg::BlockId, ObservedBlock> blocks;
  support::IdVector<cfg::EdgeId, uint64_t> edges;
  // Empty unless the counts are of an older build.
  support::IdVector<cfg::EdgeId, bool> is_guessed_edge;
  // The branches that are calls or tail calls; sorted like CountedFunction::calls.
  std::vector<CallCount> calls;
  bool has_traces = false;
  bool has_samples = false;
};

// Lays a binary's counts over the graphs of its functions.
class Observer {
 public:
  // `counts` must outlive this.
  explicit Observer(const BinaryCounts& counts);
  Observed observe(const cfg::Graph& graph) const;

 private:
  void add_arrivals(const cfg::Graph& graph, bool has_branches, Observed& observed) const;

  const BinaryCounts& counts_;
  // The sum of the branches to each address.
  absl::flat_hash_map<uint64_t, uint64_t> arrivals_;
  double mean_period_ = 1;
};

}  // namespace temper::profile
