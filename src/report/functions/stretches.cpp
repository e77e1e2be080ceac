#include "report/functions/stretches.h"

#include <algorithm>

namespace temper::report {
namespace {

uint64_t runs_through(const profile::BinaryCounts& counts, uint64_t block_start, uint64_t address) {
  uint64_t count = 0;
  auto range =
      std::ranges::lower_bound(counts.ranges, block_start, {}, &profile::RangeCount::first);
  for (; range != counts.ranges.end() && range->first <= address; ++range) {
    if (range->last >= address) count += range->count;
  }
  return count;
}

}  // namespace

std::vector<Stretch> stretches_of(const profile::BinaryCounts& counts,
                                  const profile::CountedFunction& function, cfg::BlockId block) {
  const support::AddressRange code = function.graph.blocks[block].range();
  std::vector<Stretch> stretches{{code, function.block_counts[block]}};
  if (counts.evidence != profile::Evidence::Exact || function.is_partial) return stretches;
  for (const isa::Instruction& instruction : function.graph.instructions_of(block)) {
    if (!instruction.is_call() || instruction.end() == code.end) continue;
    stretches.back().code.end = instruction.end();
    stretches.push_back(
        {{instruction.end(), code.end}, runs_through(counts, code.begin, instruction.end())});
  }
  return stretches;
}

}  // namespace temper::report
