#include "rewrite/optimize.h"

#include <numeric>

#include "passes/function_order.h"
#include "passes/shuffle.h"
#include "rewrite/copier.h"
#include "rewrite/link.h"
#include "rewrite/obstacles.h"
#include "rewrite/pointers.h"
#include "support/parallel.h"

namespace temper::rewrite {
namespace {

Result link_in_order(const cfg::Program& program, Copies made, const std::vector<uint32_t>& order,
                     const passes::PassSet& passes) {
  std::vector<Copy> ordered;
  for (const uint32_t index : order) {
    if (made.copies[index]) ordered.push_back(std::move(*made.copies[index]));
  }
  if (ordered.empty()) return {.verdicts = std::move(made.verdicts)};
  if (passes.contains(passes::kPointers)) move_addresses_to_copies(program, ordered);
  return {link(program, std::move(ordered)), std::move(made.verdicts)};
}

}  // namespace

Result optimize(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                profile::Evidence evidence, const Choices& choices, passes::Observer& observer,
                support::Progress& progress) {
  // They stay where they are in any case, and the linker's work is not worth a mention.
  std::erase_if(functions, [&](const profile::CountedFunction& function) {
    return program[function.graph.function].kind == cfg::FunctionKind::PltStub;
  });
  passes::Context context;
  std::vector<passes::Footprint> footprints(functions.size());
  const auto prepare = [&](const passes::Callees& callees) {
    context = passes::make_context(callees, choices.passes, evidence);
  };
  const auto edit = [&](size_t index, passes::Function& function) {
    passes::optimize(function, context, observer);
    footprints[index] = passes::footprint_of(function);
  };
  const auto finish = [&](size_t, const cfg::Graph& graph, const References&, Copy& copy) {
    // A function that is shorter than the jump to its copy is quicker to run where it is.
    if (program[graph.function].size < isa::x86::kJumpSize) copy.patch_site.reset();
  };
  Copies made = copy_functions(program, std::move(functions), choices.functions,
                               {edit, finish, prepare}, progress);
  context = {};
  std::vector<uint32_t> order(footprints.size());
  std::iota(order.begin(), order.end(), 0);
  if (choices.passes.contains(passes::kFunctionOrder)) order = passes::order_functions(footprints);
  footprints = {};
  return link_in_order(program, std::move(made), order, choices.passes);
}

Result stress(const cfg::Program& program, const StressOptions& options, const Choices& choices,
              support::Progress& progress) {
  std::vector<profile::CountedFunction> functions = all_functions(program);
  support::parallel_for(functions.size(), [&](size_t index) {
    passes::make_up_counts(program, functions[index], options.seed);
  });
  std::vector<uint32_t> order(functions.size());
  std::iota(order.rbegin(), order.rend(), 0);
  passes::Context context;
  const auto prepare = [&](const passes::Callees& callees) {
    context = passes::make_context(callees, choices.passes, profile::Evidence::Exact, true);
    context.passes.erase(passes::kBlockOrder);
  };
  const auto edit = [&](size_t, passes::Function& function) {
    passes::Observer nobody;
    passes::optimize(function, context, nobody);
    passes::shuffle_blocks(function, options.seed);
  };
  const auto finish = [&](size_t, const cfg::Graph& graph, const References& references,
                          Copy& copy) {
    if (!options.traps || !copy.patch_site || !is_closed(program, graph, references) ||
        context.calls.continued_in_original.contains(program[graph.function].address)) {
      return;
    }
    for (const cfg::FunctionId region : graph.regions)
      copy.trapped.push_back(program[region].range());
    support::AddressRange& body = copy.trapped.front();
    body.begin = std::min(*copy.patch_site + isa::x86::kJumpSize, body.end);
  };
  Copies made = copy_functions(program, std::move(functions), choices.functions,
                               {edit, finish, prepare}, progress);
  for (Verdict& verdict : made.verdicts) verdict.executed = 0;
  return link_in_order(program, std::move(made), order, choices.passes);
}

}  // namespace temper::rewrite
