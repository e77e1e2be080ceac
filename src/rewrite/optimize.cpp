#include "rewrite/optimize.h"

#include <numeric>

#include "passes/function_order.h"
#include "passes/shuffle.h"
#include "rewrite/copier.h"
#include "rewrite/link.h"
#include "rewrite/obstacles.h"
#include "rewrite/pointers.h"

namespace temper::rewrite {
namespace {

Result link_in_order(const cfg::Program& program, Copies made, const std::vector<uint32_t>& order) {
  std::vector<Copy> ordered;
  for (const uint32_t index : order) {
    if (made.copies[index]) ordered.push_back(std::move(*made.copies[index]));
  }
  if (ordered.empty()) return {.verdicts = std::move(made.verdicts)};
  move_addresses_to_copies(program, ordered);
  return {link(program, std::move(ordered)), std::move(made.verdicts)};
}

}  // namespace

Result optimize(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                profile::Evidence evidence, const Selection& selection, passes::Observer& observer,
                support::Progress& progress) {
  // They stay where they are in any case, and the linker's work is not worth a mention.
  std::erase_if(functions, [&](const profile::CountedFunction& function) {
    return program[function.graph.function].kind == cfg::FunctionKind::PltStub;
  });
  const passes::Context context = passes::Context::of(functions, evidence);
  const std::vector<uint32_t> order = passes::order_functions(functions);
  const auto edit = [&](size_t, passes::Function& function) {
    passes::optimize(function, context, observer);
  };
  const auto finish = [&](size_t, const cfg::Graph& graph, const References&, Copy& copy) {
    // A function that is shorter than the jump to its copy is quicker to run where it is.
    if (program[graph.function].size < isa::x86::kJumpSize) copy.patch_site.reset();
  };
  return link_in_order(
      program, copy_functions(program, std::move(functions), selection, {edit, finish}, progress),
      order);
}

Result stress(const cfg::Program& program, const StressOptions& options, const Selection& selection,
              support::Progress& progress) {
  std::vector<profile::CountedFunction> functions = all_functions(program);
  std::vector<uint32_t> order(functions.size());
  std::iota(order.rbegin(), order.rend(), 0);
  const auto edit = [&](size_t, passes::Function& function) {
    passes::Observer nobody;
    passes::optimize(function, {.trusts_branches = false}, nobody);
    passes::shuffle_blocks(function, options.seed);
  };
  const auto finish = [&](size_t, const cfg::Graph& graph, const References& references,
                          Copy& copy) {
    if (!options.traps || !copy.patch_site || !is_closed(program, graph, references)) return;
    for (const cfg::FunctionId region : graph.regions)
      copy.trapped.push_back(program[region].range());
    support::AddressRange& body = copy.trapped.front();
    body.begin = std::min(*copy.patch_site + isa::x86::kJumpSize, body.end);
  };
  return link_in_order(
      program, copy_functions(program, std::move(functions), selection, {edit, finish}, progress),
      order);
}

}  // namespace temper::rewrite
