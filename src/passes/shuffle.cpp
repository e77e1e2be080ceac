#include "passes/shuffle.h"

#include <algorithm>
#include <random>

#include "passes/block_order.h"

namespace temper::passes {

void make_up_counts(const cfg::Program& program, profile::CountedFunction& function,
                    uint64_t seed) {
  const cfg::Graph& graph = function.graph;
  std::minstd_rand random(seed * 1'000'003 + support::index_of(graph.function));
  function.entry_count = 1;
  for (const BlockId id : graph.blocks.ids()) {
    if (random() % 4 == 0) continue;
    function.block_counts[id] = 1;
    for (const isa::Instruction& each : graph.instructions_of(id)) {
      const bool is_tail_call = each.ends_block() && each.is_branch() && graph.blocks[id].exits &&
                                each.flow != isa::Flow::Return;
      if (!each.is_call() && !is_tail_call) continue;
      const bool is_direct = each.flow == isa::Flow::Call || each.is_direct_jump();
      const auto any = static_cast<cfg::FunctionId>(random() % program.functions().size());
      function.calls.push_back(
          {each.address, is_direct ? each.target() : program[any].address, random() % 2});
    }
  }
  std::ranges::sort(function.calls, {}, &profile::CallCount::site);
}

void shuffle_blocks(Function& function, uint64_t seed) {
  std::minstd_rand random(seed * 1'000'003 + function.graph.blocks.front().address);
  for (Block& block : function.blocks) block.count = random() % 4;
  split_cold_blocks(function);
  for (Part& part : function.parts) {
    const bool has_entry = &part == &function.parts.front();
    std::shuffle(part.blocks.begin() + (has_entry ? 1 : 0), part.blocks.end(), random);
  }
}

}  // namespace temper::passes
