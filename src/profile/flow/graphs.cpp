#include "profile/flow/graphs.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace temper::profile {
namespace {

template <class Entry>
void find_functions(const cfg::Program& program, const std::vector<Entry>& sorted,
                    uint64_t Entry::* address, std::vector<cfg::FunctionId>& found) {
  uint64_t covered = 0;
  for (const Entry& entry : sorted) {
    if (entry.*address < covered) continue;
    if (const auto function = program.function_containing(entry.*address)) {
      found.push_back(*function);
      covered = program[*function].range().end;
    }
  }
}

}  // namespace

std::vector<cfg::FunctionId> functions_with_counts(const cfg::Program& program,
                                                   const BinaryCounts& counts) {
  std::vector<cfg::FunctionId> found;
  find_functions(program, counts.branches, &BranchCount::from, found);
  find_functions(program, counts.ranges, &RangeCount::first, found);
  find_functions(program, counts.samples, &SampleCount::address, found);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<bool> find_adopted(const std::vector<std::vector<cfg::FunctionId>>& regions) {
  absl::flat_hash_map<cfg::FunctionId, size_t> index_of;
  for (size_t index = 0; index < regions.size(); ++index) {
    if (!regions[index].empty()) index_of[regions[index].front()] = index;
  }
  // Compilers put fragments before their parents. Of two that claim each other, the later wins.
  std::vector<bool> is_adopted(regions.size());
  for (size_t index = regions.size(); index-- > 0;) {
    for (size_t part = 1; !is_adopted[index] && part < regions[index].size(); ++part) {
      const auto fragment = index_of.find(regions[index][part]);
      if (fragment != index_of.end()) is_adopted[fragment->second] = true;
    }
  }
  return is_adopted;
}

}  // namespace temper::profile
