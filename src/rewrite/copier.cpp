#include "rewrite/copier.h"

#include "passes/landing_pads.h"
#include "profile/flow/graphs.h"
#include "rewrite/check.h"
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

}  // namespace

std::vector<profile::CountedFunction> all_functions(const cfg::Program& program) {
  std::vector<cfg::FunctionId> ids;
  for (const cfg::FunctionId id : program.functions().ids()) {
    if (program[id].kind != cfg::FunctionKind::PltStub) ids.push_back(id);
  }
  return profile::map_graphs(program, ids, [](cfg::Graph graph) {
    profile::CountedFunction function{std::move(graph)};
    function.block_counts.resize(function.graph.blocks.size());
    function.edge_counts.resize(function.graph.edges.size());
    return function;
  });
}

Copies copy_functions(const cfg::Program& program, std::vector<profile::CountedFunction> functions,
                      const Selection& selection, const Treatment& treatment,
                      support::Progress& progress) {
  const References references = find_references(program, functions);
  Copies result{std::vector<std::optional<Copy>>(functions.size()),
                std::vector<Verdict>(functions.size())};
  progress.begin("Rewriting", functions.size());
  support::parallel_for(functions.size(), [&](size_t index) {
    progress.advance(1);
    const profile::CountedFunction counted = std::move(functions[index]);
    const cfg::Graph& graph = counted.graph;
    Verdict& verdict = result.verdicts[index] = {graph.function, executed_instructions(counted)};
    verdict.obstacle = selection(graph.function)
                           ? find_obstacle(program, graph, references).value_or("")
                           : "was not selected";
    if (!verdict.obstacle.empty()) return;

    passes::Function function = passes::make_editable(program, counted);
    treatment.edit(index, function);
    passes::keep_landing_pads_off_starts(function);
    std::optional<Copy>& copy = result.copies[index] = assemble(function);
    if (!copy) {
      verdict.obstacle = kImmovableUnwindRules;
      return;
    }
    if (!matches(function, *copy)) {
      verdict.obstacle = kFailedCheck;
      copy.reset();
      return;
    }
    copy->patch_site = find_patch_site(program, graph, references);
    treatment.finish(index, graph, references, *copy);
  });
  return result;
}

}  // namespace temper::rewrite
