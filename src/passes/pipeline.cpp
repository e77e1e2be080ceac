#include "passes/pipeline.h"

#include <algorithm>
#include <array>

#include "passes/alignment.h"
#include "passes/block_order.h"
#include "passes/calls/promotion.h"
#include "passes/cleanup.h"
#include "passes/jump_tables.h"
#include "passes/peepholes.h"
#include "passes/plt_calls.h"
#include "support/parallel.h"

namespace temper::passes {
namespace {

constexpr double kHotShare = 0.9;
constexpr std::string_view kPromotion = "promotion";
constexpr std::string_view kInlining = "inlining";

template <void (*kPass)(Function&)>
void local(Function& function, const Context&) {
  kPass(function);
}

void promote(Function& function, const Context& context) {
  promote_indirect_calls(function, context.calls);
}
void inline_into(Function& function, const Context& context) {
  inline_calls(function, context.calls, context.guests);
}
void align(Function& function, const Context& context) {
  align_hot_code(function, context.hot_count);
}

constexpr auto kPasses = std::to_array<Pass>({
    {"jump-tables", local<copy_jump_tables>},
    {"padding", local<remove_padding>},
    {"plt-calls", local<skip_plt_stubs>},
    {.name = "peepholes", .run = local<apply_peepholes>, .is_default = false},
    {.name = kPromotion, .run = promote, .needs_branch_counts = true},
    {.name = kInlining, .run = inline_into, .needs_branch_counts = true},
    {"jump-threading", local<thread_jumps>},
    {"unreachable-code", local<remove_unreachable_blocks>},
    {.name = "splitting", .run = local<split_cold_blocks>, .needs_branch_counts = true},
    {.name = kBlockOrder, .run = local<order_blocks>, .needs_branch_counts = true},
    {"alignment", align},
    {kFunctionOrder, nullptr},
    {kPointers, nullptr},
});

uint64_t find_hot_count(const Callees& callees) {
  std::vector<uint64_t> counts;
  double total = 0;
  for (size_t index = 0; index < callees.size(); ++index) {
    for (const uint64_t count : callees[index].block_counts) {
      if (count != 0) counts.push_back(count);
      total += static_cast<double>(count);
    }
  }
  std::ranges::sort(counts, std::greater());
  double covered = 0;
  for (const uint64_t count : counts) {
    covered += static_cast<double>(count);
    if (covered >= total * kHotShare) return count;
  }
  return 1;
}

// A guest goes through the passes before inlining on its own, and the rest as part of its hosts.
Guest prepare_guest(const Callees& callees, const CallPlan::Inlined& inlined,
                    const Context& context) {
  Function function = make_editable(callees.program(), callees[inlined.index]);
  for (const Pass* pass = kPasses.data(); pass->name != kInlining; ++pass) {
    if (context.passes.contains(pass->name)) pass->run(function, context);
  }
  return make_guest(std::move(function), inlined.kept, context.calls, context.guests);
}

}  // namespace

std::span<const Pass> optimization_passes() { return kPasses; }

PassSet default_passes() {
  PassSet passes;
  for (const Pass& pass : kPasses) {
    if (pass.is_default) passes.insert(pass.name);
  }
  return passes;
}

Context make_context(const Callees& callees, PassSet passes, profile::Evidence evidence,
                     bool is_eager) {
  for (const Pass& pass : kPasses) {
    if (pass.needs_branch_counts && evidence == profile::Evidence::Samples) passes.erase(pass.name);
  }
  const CallOptions options{passes.contains(kPromotion), passes.contains(kInlining), is_eager};
  Context context{std::move(passes), find_hot_count(callees), plan_calls(callees, options)};
  for (const std::vector<CallPlan::Inlined>& round : std::exchange(context.calls.rounds, {})) {
    std::vector<Guest> guests = support::parallel_map(
        round.size(), [&](size_t i) { return prepare_guest(callees, round[i], context); });
    for (size_t i = 0; i < round.size(); ++i) {
      context.guests.emplace(callees.address(round[i].index), std::move(guests[i]));
    }
  }
  return context;
}

void optimize(Function& function, const Context& context, Observer& observer) {
  observer.observe(Observer::kOriginal, function);
  for (const Pass& pass : kPasses) {
    if (pass.run == nullptr) continue;
    if (context.passes.contains(pass.name)) pass.run(function, context);
    observer.observe(pass.name, function);
  }
}

}  // namespace temper::passes
