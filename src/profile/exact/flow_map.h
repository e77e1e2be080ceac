#pragma once

// What an instrumented function's counters mean. Its control flow is a network in which whatever
// enters a node leaves it, so counting the arcs outside a spanning tree determines them all
// (Knuth and Stevenson, 1973). Node 0 is everything outside the function. A call that might not
// return is an arc to node 0 and another back, which keeps the sums right through exceptions,
// longjmp, exit and fork.

#include <span>
#include <vector>

#include "profile/binary_counts.h"
#include "support/reader.h"
#include "support/writer.h"

namespace temper::profile {

struct FlowArc {
  uint32_t from = 0;
  uint32_t to = 0;
  bool is_counted = false;
  // The instructions that run along it; `first` is 0 if none do.
  uint64_t first = 0;
  uint64_t last = 0;
};

// A branch that is taken each time an arc is.
struct Transfer {
  static constexpr uint64_t kIndirect = 0;

  uint32_t arc = 0;
  uint64_t from = 0;
  uint64_t to = 0;  // an address, kOutside or kIndirect
};

// The function's slots are, in order: one for each counted arc, one for each indirect transfer,
// and two for each predicted branch.
struct FlowMap {
  static constexpr uint32_t kOutsideNode = 0;

  std::vector<support::AddressRange> regions;  // the entry's first
  uint32_t node_count = 1;
  std::vector<FlowArc> arcs;
  std::vector<Transfer> transfers;  // in the order of their arcs
  std::vector<uint64_t> predicted;

  size_t indirect_count() const;
  size_t slot_count() const;
};

void write_flow_map(support::Writer& out, const FlowMap& map);
FlowMap read_flow_map(support::Reader& in);

// The count of every arc, given those of the counted ones in order. A process that was stopped
// between two counters leaves some off by one, and none is made negative.
std::vector<uint64_t> solve_flow(const FlowMap& map, std::span<const uint64_t> counters);

}  // namespace temper::profile
