#include "rewrite/optimize.h"

#include "passes/function_order.h"
#include "passes/shuffle.h"
#include "rewrite/link.h"
#include "rewrite/obstacles.h"
#include "support/parallel.h"

namespace temper::rewrite {
namespace {

double executed_instructions(const profile::CountedFunction& function) {
  double sum = 0;
  for (const cfg::BlockId id : function.graph.blocks.ids()) {
    sum += static_cast<double>(function.block_counts[id]) *
           function.graph.blocks[id].instruction_count;
  }
  return sum;
}

References find_references(const cfg::Program& program,
                           const std::vector<profile::CountedFunction>& functions) {
  std::vector<const cfg::Graph*> graphs;
  for (const profile::CountedFunction& function : functions) {
    if (function.graph.doubt == cfg::Doubt::None) graphs.push_back(&function.graph);
  }
  return {program, graphs};
}

std::vector<support::AddressRange> bodies_after_patch(const cfg::Program& program,
                                                      const cfg::Graph& graph,
                                                      uint64_t patch_site) {
  std::vector<support::AddressRange> bodies;
  for (const cfg::FunctionId region : graph.regions) bodies.push_back(program[region].range());
  bodies.front().begin = std::min(patch_site + isa::x86::kJumpSize, bodies.front().end);
  return bodies;
}

}  // namespace

Result optimize(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                profile::Evidence evidence, const Options& options, passes::Observer& observer,
                support::Progress& progress) {
  const passes::Context context = passes::Context::of(functions, evidence);
  const std::vector<uint32_t> order = passes::order_functions(functions);
  const References references = find_references(program, functions);

  std::vector<Verdict> verdicts(functions.size());
  progress.begin("Optimising", functions.size());
  auto copies = support::parallel_map(functions.size(), [&](size_t index) -> std::optional<Copy> {
    const profile::CountedFunction counted = std::move(functions[index]);
    const cfg::Graph& graph = counted.graph;
    Verdict& verdict = verdicts[index] = {graph.function, executed_instructions(counted)};
    progress.advance(1);
    verdict.obstacle = options.is_selected(graph.function)
                           ? find_obstacle(program, graph, references).value_or("")
                           : "was not selected";
    if (!verdict.obstacle.empty()) return std::nullopt;

    passes::Function function = passes::make_editable(program, counted);
    passes::optimize(function, context, observer);
    if (options.stress) passes::shuffle_blocks(function, options.stress->seed);
    std::optional<Copy> copy = assemble(function);
    if (!copy) {
      verdict.obstacle = kImmovableUnwindRules;
      return std::nullopt;
    }
    // A function no longer than the jump to its copy is quicker to run where it is.
    const bool is_tiny = program[graph.function].size < isa::x86::kJumpSize;
    if (!is_tiny || options.stress) copy->patch_site = find_patch_site(program, graph, references);
    verdict.is_patched = copy->patch_site.has_value();
    if (options.stress && options.stress->traps && copy->patch_site &&
        is_closed(program, graph, references)) {
      copy->trapped = bodies_after_patch(program, graph, *copy->patch_site);
    }
    return copy;
  });

  std::vector<Copy> ordered;
  for (const uint32_t index : order) {
    if (copies[index]) ordered.push_back(std::move(*copies[index]));
  }
  if (ordered.empty()) return {.verdicts = std::move(verdicts)};
  return {link(program, std::move(ordered)), std::move(verdicts)};
}

}  // namespace temper::rewrite
