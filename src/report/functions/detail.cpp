#include "report/functions/detail.h"

#include <fmt/core.h>

#include <algorithm>

#include "isa/details.h"
#include "report/functions/stretches.h"
#include "support/parallel.h"
#include "support/text.h"

namespace temper::report {
namespace {

using profile::CountedFunction;

CountedFunction with_zero_counts(cfg::Graph graph) {
  CountedFunction function{.graph = std::move(graph)};
  function.block_counts.resize(function.graph.blocks.size());
  function.edge_counts.resize(function.graph.edges.size());
  return function;
}

class Detailer {
 public:
  Detailer(const cfg::Program& program, const dwarf::SourceMap& sources,
           const CountedFunction& function)
      : program_(program),
        sources_(sources),
        function_(function),
        graph_(function.graph),
        own_file_(place_of(sources, program[graph_.function].address).file) {}

  FunctionDetail detail(const FunctionHeat& heat, const profile::BinaryCounts& counts) const {
    FunctionDetail detail{.heat = heat,
                          .doubt = graph_.doubt,

                          .file = sources_.files[own_file_]};
    for (const cfg::BlockId id : graph_.blocks.ids()) {
      BlockDetail block = detail_block(id);
      const std::vector<Stretch> stretches = stretches_of(counts, function_, id);
      for (auto stretch = stretches.begin();
           const InstructionDetail& instruction : block.instructions) {
        if (instruction.address == stretch->code.end) ++stretch;
        if (instruction.own_line == 0) continue;
        uint64_t& count = detail.line_counts[instruction.own_line];
        count = std::max(count, stretch->count);
      }
      detail.blocks.add(std::move(block));
    }
    return detail;
  }

 private:
  BlockDetail detail_block(cfg::BlockId id) const {
    BlockDetail block{.range = graph_.blocks[id].range(),
                      .count = function_.block_counts[id],
                      .mispredicts = mispredicts_of(id)};
    for (const cfg::EdgeId edge : graph_.edges_from(id)) {
      const uint64_t count = function_.edge_counts[edge];
      block.successors.push_back({graph_.edges[edge].to, graph_.edges[edge].kind, count,
                                  support::ratio(count, block.count)});
    }
    auto call =
        std::ranges::lower_bound(function_.calls, block.range.begin, {}, &profile::CallCount::site);
    for (; call != function_.calls.end() && call->site < block.range.end; ++call) {
      block.calls.push_back({call->site, name_at(call->target), call->count});
    }
    for (const isa::Instruction& instruction : graph_.instructions_of(id)) {
      block.instructions.push_back(detail_instruction(instruction));
    }
    return block;
  }

  std::optional<uint64_t> mispredicts_of(cfg::BlockId id) const {
    if (function_.mispredicts.empty()) return std::nullopt;
    const uint64_t count = std::min(function_.mispredicts[id], function_.block_counts[id]);
    const bool is_conditional = graph_.last_instruction(id).flow == isa::Flow::ConditionalJump;
    return is_conditional || count != 0 ? std::optional(count) : std::nullopt;
  }

  InstructionDetail detail_instruction(const isa::Instruction& instruction) const {
    const uint64_t address = instruction.address;
    InstructionDetail detail{
        .address = address,
        .text = isa::disassemble(program_.arch(), program_.binary().bytes_from(address), address)};
    if (instruction.is_relative && program_.function_starting_at(instruction.target())) {
      detail.text += fmt::format(" <{}>", name_at(instruction.target()));
    }
    const std::vector<dwarf::Frame> stack = sources_.stack_at(address);
    if (stack.empty()) return detail;
    detail.file = sources_.files[stack.front().location.file];
    detail.line = stack.front().location.line;
    if (stack.back().location.file == own_file_) detail.own_line = stack.back().location.line;
    return detail;
  }

  std::string name_at(uint64_t address) const {
    return support::demangle(symbol_at(program_, address));
  }

  const cfg::Program& program_;
  const dwarf::SourceMap& sources_;
  const CountedFunction& function_;
  const cfg::Graph& graph_;
  dwarf::FileId own_file_;
};

}  // namespace

double BlockDetail::mispredict_ratio() const {
  return support::ratio(mispredicts.value_or(0), count);
}

std::vector<FunctionDetail> detail_functions(const cfg::Program& program,
                                             const profile::BinaryCounts& counts,
                                             const Sources& sources,
                                             std::span<const FunctionHeat> functions) {
  const std::vector<CountedFunction> counted =
      support::parallel_map(functions.size(), [&](size_t index) {
        const FunctionHeat& heat = functions[index];
        return heat.counted != nullptr ? *heat.counted
                                       : with_zero_counts(cfg::build_graph(program, heat.id));
      });
  const dwarf::SourceMap map = sources.map(code_of(program, counted));
  return support::parallel_map(functions.size(), [&](size_t index) {
    return Detailer(program, map, counted[index]).detail(functions[index], counts);
  });
}

std::string_view describe(cfg::EdgeKind kind) {
  constexpr std::array<std::string_view, 4> kWords{"fall-through", "jump", "table", "unwind"};
  return kWords[static_cast<size_t>(kind)];
}

}  // namespace temper::report
