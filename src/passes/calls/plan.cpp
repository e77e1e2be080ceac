// Calls and returns are two thirds of the branches that a large program still takes once it is laid
// out. Inlining removes both, but each further copy of a function takes room in the caches and the
// branch predictor. So a call is inlined if it is nearly the callee's only one, or if it runs often
// enough to pay for the bytes that it adds.

#include "passes/calls/plan.h"

#include <algorithm>

#include "elf/properties.h"
#include "isa/x86/calls.h"
#include "passes/calls/candidate.h"
#include "support/parallel.h"

namespace temper::passes {
namespace {

using isa::Flow;
using profile::CallCount;

// Rates are in calls for each instruction that the program runs.
constexpr double kRateForEachByte = 6e-9;
constexpr double kLeastRateToPromote = 3e-9;
constexpr double kLeastShareToPromote = 0.7;
constexpr double kShareOfOnlyCaller = 0.9;
constexpr double kLargestGuest = 4000;
constexpr double kLargestRepeatedGuest = 400;
constexpr double kLongestRepeatedPath = 120;
constexpr double kLargestEagerGuest = 200;
constexpr double kMostGrowth = 1 << 17;  // of one function
constexpr double kCallSize = 16;         // what replaces a call and its return

class Planner {
 public:
  Planner(const Callees& callees, const CallOptions& options)
      : callees_(callees), program_(callees.program()), options_(options), nodes_(callees.size()) {
    // A shadow stack holds only the return addresses that call instructions push.
    options_.inlines &= !elf::wants_shadow_stack(program_.binary());
    support::parallel_for(callees.size(), [&](size_t index) {
      if (!options_.inlines || !callees.may_copy(index)) return;
      nodes_[index].candidate = examine_for_inlining(
          program_, callees[index], options.is_eager ? kLargestEagerGuest : kLargestGuest);
    });
    for (size_t index = 0; index < callees.size(); ++index) {
      executed_ += profile::executed_instructions(callees[index]);
    }
  }

  CallPlan run() && {
    const std::vector<uint32_t> order = callees_first();
    for (const uint32_t index : order) {
      if (callees_.may_copy(index)) plan_function(index);
      nodes_[index].is_planned = true;
    }
    for (auto index = order.rbegin(); index != order.rend(); ++index) settle(*index);
    return std::move(plan_);
  }

 private:
  struct Node {
    Candidate candidate;                              // grows by what is inlined into it
    std::vector<std::pair<uint32_t, double>> guests;  // each with the share of its calls
    double remaining = 1;
    uint32_t round = 0;
    bool is_planned = false;
    bool is_guest = false;
  };

  // In a cycle of calls, the one that closes it comes too early, and is not inlined.
  std::vector<uint32_t> callees_first() const {
    std::vector<uint32_t> order;
    std::vector<bool> is_seen(callees_.size());
    std::vector<std::pair<uint32_t, size_t>> path;
    const auto enter = [&](uint32_t index) {
      if (!is_seen[index]) path.emplace_back(index, 0);
      is_seen[index] = true;
    };
    for (uint32_t root = 0; root < callees_.size(); ++root) {
      enter(root);
      while (!path.empty()) {
        const auto [index, next] = path.back();
        ++path.back().second;
        if (next == callees_[index].calls.size()) {
          order.push_back(index);
          path.pop_back();
        } else if (const auto callee = callees_.find(callees_[index].calls[next].target)) {
          enter(*callee);
        }
      }
    }
    return order;
  }

  void plan_function(uint32_t index) {
    const profile::CountedFunction& function = callees_[index];
    const double own_size = nodes_[index].candidate.size;
    for (const CallCount& call : function.calls) {
      const std::optional<uint32_t> callee = callees_.find(call.target);
      const isa::Instruction* site = callee ? function.graph.instruction_at(call.site) : nullptr;
      if (site == nullptr || call.count == 0 || site->flow == Flow::IndirectJump) continue;
      const bool is_direct = site->flow != Flow::IndirectCall;
      if (is_direct ? site->target() != call.target : !should_promote(index, *site, call)) continue;
      if (!is_direct && !promote(*site, call)) continue;
      if (nodes_[index].candidate.size - own_size >= kMostGrowth ||
          !may_inline(index, call, *callee) || !should_inline(call, *callee)) {
        continue;
      }
      // A tail call pushes nothing.
      const std::optional<InliningScratch> scratch =
          site->is_call() ? find_inlining_scratch(program_.binary(), *site, call.target)
                          : InliningScratch{};
      if (!scratch) continue;
      plan_.inlined_calls.emplace(call.site, *scratch);
      add_guest(index, call, *callee);
    }
  }

  bool promote(const isa::Instruction& site, const CallCount& call) {
    const std::optional<Scratch> scratch =
        find_promotion_scratch(program_.binary(), site, call.target);
    return scratch && plan_.promoted.try_emplace(call.site, call, *scratch).second;
  }

  bool should_promote(uint32_t caller, const isa::Instruction& site, const CallCount& call) const {
    const profile::CountedFunction& function = callees_[caller];
    const auto count = static_cast<double>(call.count);
    const uint64_t total = function.block_counts[*function.graph.block_containing(call.site)];
    return options_.promotes && count >= kLeastShareToPromote * static_cast<double>(total) &&
           (options_.is_eager || count >= kLeastRateToPromote * executed_) &&
           isa::x86::can_compare_target(site, program_.binary().bytes_from(site.address));
  }

  bool may_inline(uint32_t caller, const CallCount& call, uint32_t callee) const {
    const Candidate& host = nodes_[caller].candidate;
    const Candidate& guest = nodes_[callee].candidate;
    return host.may_host && nodes_[callee].is_planned && !guest.kept.empty() &&
           program_[callees_[caller].graph.function].range().contains(call.site) &&
           (host.personality == nullptr || guest.personality == nullptr ||
            host.personality == guest.personality);
  }

  double share_of(const CallCount& call, uint32_t function) const {
    const uint64_t entries = std::max<uint64_t>(callees_[function].entry_count, 1);
    return std::min(static_cast<double>(call.count) / static_cast<double>(entries), 1.0);
  }

  bool should_inline(const CallCount& call, uint32_t callee) const {
    const Candidate& guest = nodes_[callee].candidate;
    if (options_.is_eager) return guest.size <= kLargestEagerGuest;
    const double rate = static_cast<double>(call.count) / executed_;
    const double share = share_of(call, callee);
    if (call.count < 2) return false;
    if (share >= kShareOfOnlyCaller) return guest.size <= kLargestGuest;
    return guest.size <= kLargestRepeatedGuest && guest.path_size <= kLongestRepeatedPath &&
           rate >= kRateForEachByte * (guest.path_size + kCallSize);
  }

  void add_guest(uint32_t caller, const CallCount& call, uint32_t callee) {
    Node& host = nodes_[caller];
    Node& guest = nodes_[callee];
    host.guests.emplace_back(callee, share_of(call, callee));
    host.round = std::max(host.round, guest.round + 1);
    host.candidate.size += guest.candidate.size + kCallSize;
    host.candidate.path_size += (guest.candidate.path_size + kCallSize) * share_of(call, caller);
    if (host.candidate.personality == nullptr) {
      host.candidate.personality = guest.candidate.personality;
    }
    guest.is_guest = true;
  }

  // All its callers have been settled.
  void settle(uint32_t index) {
    Node& node = nodes_[index];
    node.remaining = std::max(node.remaining, 0.0);
    const double inlining = node.remaining < kLeastShareToInline ? 1 - node.remaining : 1;
    for (const auto& [guest, share] : node.guests) nodes_[guest].remaining -= share * inlining;
    if (!node.is_guest) return;
    const uint64_t address = callees_.address(index);
    if (!options_.is_eager) plan_.remaining[address] = node.remaining;
    if (node.candidate.uses_original) plan_.continued_in_original.insert(address);
    plan_.rounds.resize(std::max<size_t>(plan_.rounds.size(), node.round + 1));
    plan_.rounds[node.round].push_back({index, std::move(node.candidate.kept)});
  }

  const Callees& callees_;
  const cfg::Program& program_;
  CallOptions options_;
  std::vector<Node> nodes_;
  double executed_ = 1;
  CallPlan plan_;
};

}  // namespace

CallPlan plan_calls(const Callees& callees, const CallOptions& options) {
  if (!options.promotes && !options.inlines) return {};
  return Planner(callees, options).run();
}

}  // namespace temper::passes
