#include "report/viewers/costs.h"

#include <algorithm>

namespace temper::report {

std::vector<profile::SampleCount> costs_of(const cfg::Program& program,
                                           const profile::BinaryCounts& counts,
                                           const profile::CountedFunction& function) {
  std::vector<profile::SampleCount> costs;
  if (counts.evidence == profile::Evidence::Samples) {
    const auto first_from = [&](uint64_t address) {
      return std::ranges::lower_bound(counts.samples, address, {}, &profile::SampleCount::address);
    };
    for (const cfg::FunctionId region : function.graph.regions) {
      const support::AddressRange range = program[region].range();
      costs.insert(costs.end(), first_from(range.begin), first_from(range.end));
    }
    return costs;
  }
  for (const cfg::BlockId block : function.graph.blocks.ids()) {
    const uint64_t count = function.block_counts[block];
    if (count == 0) continue;
    for (const isa::Instruction& instruction : function.graph.instructions_of(block)) {
      costs.push_back({instruction.address, count, count});
    }
  }
  return costs;
}

}  // namespace temper::report
