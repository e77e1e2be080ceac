#pragma once

#include <optional>
#include <vector>

#include "passes/function.h"

namespace temper::rewrite {

struct PlannedJump {
  passes::Target target;
  std::optional<uint8_t> condition;
  bool is_short = false;
  uint8_t size = 0;
};

struct PlannedBlock {
  uint32_t offset = 0;  // in its part, after any padding
  uint32_t body_size = 0;
  uint16_t part = UINT16_MAX;
  uint8_t jump_count = 0;
  std::array<PlannedJump, 2> jumps;

  std::span<const PlannedJump> used_jumps() const { return std::span(jumps).first(jump_count); }
};

using Plan = support::IdVector<passes::BlockId, PlannedBlock>;

// Chooses the jumps that the order of the blocks needs, each as short as it can be.
Plan plan_jumps(const passes::Function& function);

}  // namespace temper::rewrite
