#include "rewrite/copier.h"

#include "passes/landing_pads.h"
#include "profile/flow/graphs.h"
#include "rewrite/check.h"
#include "rewrite/obstacles.h"
#include "support/parallel.h"

namespace temper::rewrite {
namespace {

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
  const std::vector<uint8_t> may_copy = support::parallel_map(functions.size(), [&](size_t index) {
    const cfg::Graph& graph = functions[index].graph;
    const std::string_view obstacle = selection(graph.function)
                                          ? find_obstacle(program, graph, references).value_or("")
                                          : "was not selected";
    result.verdicts[index] = {graph.function, executed_instructions(functions[index]), obstacle};
    return static_cast<uint8_t>(obstacle.empty());
  });
  if (treatment.prepare) treatment.prepare({program, functions, may_copy});

  progress.begin("Rewriting", functions.size());
  support::parallel_for(functions.size(), [&](size_t index) {
    progress.advance(1);
    const profile::CountedFunction counted = std::move(functions[index]);
    const cfg::Graph& graph = counted.graph;
    if (may_copy[index] == 0) return;

    passes::Function function = passes::make_editable(program, counted);
    treatment.edit(index, function);
    passes::keep_landing_pads_off_starts(function);
    const std::optional<std::vector<Unwinding>> unwinding = read_unwinding(function);
    if (!unwinding) {
      result.verdicts[index].obstacle = kImmovableUnwindRules;
      return;
    }
    std::optional<Copy>& copy = result.copies[index] = assemble(function, *unwinding);
    if (!matches(function, *unwinding, *copy)) {
      result.verdicts[index].obstacle = kFailedCheck;
      copy.reset();
      return;
    }
    copy->patch_site = find_patch_site(program, graph, references);
    treatment.finish(index, graph, references, *copy);
  });
  return result;
}

}  // namespace temper::rewrite
