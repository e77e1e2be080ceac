#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace temper::profile {

struct ReadOptions {
  // Events to use, summed. If empty, the most useful one is chosen, with a warning.
  std::vector<std::string> events;
  // If either list has entries, a sample must match one of them.
  std::vector<uint32_t> pids;
  std::vector<std::string> commands;
  // These fill BinaryCounts::stacks and ::simulated, and slow reading down.
  bool call_stacks = false;
  bool simulate_predictor = false;
  // For load_for(): recorded binaries that are no longer at their recorded paths, and whether to
  // take the counts of other builds too.
  std::vector<std::string> binaries;
  bool stale = false;
  // Otherwise the readable part of a truncated recording is used.
  bool refuses_damage = false;
};

}  // namespace temper::profile
