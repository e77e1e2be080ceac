#include <cmath>

#include "profile/flow/infer.h"

namespace temper::profile {
namespace {

using cfg::BlockId;

// Divides `count` among the targets that were seen, in their proportions.
void add_indirect_calls(uint64_t site, uint64_t count, std::span<const CallCount> seen,
                        std::vector<CallCount>& calls) {
  if (seen.empty()) return calls.push_back({site, kOutside, count});
  uint64_t total = 0;
  for (const CallCount& call : seen) total += call.count;
  for (const CallCount& call : seen) {
    const uint64_t share = share_of(count, call.count, total);
    if (share != 0) calls.push_back({site, call.target, share});
    count -= share;
    total -= call.count;
  }
}

}  // namespace

uint64_t share_of(uint64_t whole, double part, double total) {
  return part >= total ? whole : static_cast<uint64_t>(std::round(whole * (part / total)));
}

std::vector<CallCount> infer_calls(const cfg::Graph& graph, const Observed& observed,
                                   const Flow& flow) {
  std::vector<CallCount> calls;
  for (const BlockId id : graph.blocks.ids()) {
    if (flow.blocks[id] == 0) continue;
    for (const isa::Instruction& instruction : graph.instructions_of(id)) {
      if (!instruction.is_branch() || instruction.flow == isa::Flow::Return) continue;
      const uint64_t count = instruction.is_call() ? flow.blocks[id] : flow.leaving[id];
      if (count == 0) continue;
      if (instruction.flow == isa::Flow::Call || instruction.is_direct_jump()) {
        if (instruction.is_call() || graph.blocks[id].exits) {
          calls.push_back({instruction.address, instruction.target(), count});
        }
        continue;
      }
      const auto seen =
          within(observed.calls, &CallCount::site, {instruction.address, instruction.end()});
      // A jump that was seen to go only to this function's own blocks is no call.
      if (seen.empty() && !instruction.is_call() && observed.blocks[id].leaving != 0) continue;
      add_indirect_calls(instruction.address, count, seen, calls);
    }
  }
  std::ranges::stable_sort(calls, {}, &CallCount::site);
  return calls;
}

}  // namespace temper::profile
