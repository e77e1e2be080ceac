#include "passes/shuffle.h"

#include <algorithm>
#include <random>

#include "passes/block_order.h"

namespace temper::passes {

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
