#include "passes/pipeline.h"

#include <algorithm>
#include <array>

#include "passes/alignment.h"
#include "passes/block_order.h"
#include "passes/cleanup.h"
#include "passes/jump_tables.h"
#include "passes/plt_calls.h"

namespace temper::passes {
namespace {

constexpr double kHotShare = 0.9;

template <void (*kPass)(Function&)>
void always(Function& function, const Context&) {
  kPass(function);
}

template <void (*kPass)(Function&)>
void given_branch_counts(Function& function, const Context& context) {
  if (context.trusts_branches) kPass(function);
}

constexpr auto kPasses = std::to_array<Pass>({
    {"jump-tables", always<copy_jump_tables>},
    {"padding", always<remove_padding>},
    {"jump-threading", always<thread_jumps>},
    {"plt-calls", always<skip_plt_stubs>},
    {"unreachable-code", always<remove_unreachable_blocks>},
    {"splitting", given_branch_counts<split_cold_blocks>},
    {"block-order", given_branch_counts<order_blocks>},
    {"alignment", [](Function& function,
                     const Context& context) { align_hot_code(function, context.hot_count); }},
});

}  // namespace

Context Context::of(std::span<const profile::CountedFunction> functions,
                    profile::Evidence evidence) {
  std::vector<uint64_t> counts;
  double total = 0;
  for (const profile::CountedFunction& function : functions) {
    for (const uint64_t count : function.block_counts) {
      if (count != 0) counts.push_back(count);
      total += static_cast<double>(count);
    }
  }
  std::ranges::sort(counts, std::greater());
  Context context{.trusts_branches = evidence != profile::Evidence::Samples};
  double covered = 0;
  for (auto count = counts.begin(); count != counts.end() && covered < total * kHotShare; ++count) {
    covered += static_cast<double>(*count);
    context.hot_count = *count;
  }
  return context;
}

std::span<const Pass> optimization_passes() { return kPasses; }

void optimize(Function& function, const Context& context, Observer& observer) {
  observer.observe(Observer::kOriginal, function);
  for (const Pass& pass : kPasses) {
    pass.run(function, context);
    observer.observe(pass.name, function);
  }
}

}  // namespace temper::passes
