#pragma once

#include <string>
#include <vector>

#include "report/heat/heat.h"

namespace temper::report {

// Each figure is from 0 to 1.
struct SectionHotness {
  std::string name;
  support::AddressRange range;  // empty for "[unmapped]"
  double hotness = 0;           // its share of all counts
  double utilization = 0;       // the share of its buckets that have counts
  double partition_score = 0;   // its share of the binary's counts, times its utilization
};

// Every section, then "[hot text]" and "[unmapped]" where they apply.
std::vector<SectionHotness> section_hotness(const Heat& heat);

// Element n is the share of all counts that the n + 1 hottest buckets hold.
std::vector<double> cumulative_shares(const Heatmap& map);

constexpr uint64_t kMillion = 1'000'000;
constexpr uint64_t kDefaultWorkingSetCutoff = 990'000;

struct WorkingSet {
  uint64_t bucket_size = 0;
  uint64_t hot_buckets = 0;  // the fewest that hold the cutoff's share of all counts
  uint64_t touched_buckets = 0;
};

// `cutoff` is in millionths.
WorkingSet working_set(const Heatmap& map, uint64_t cutoff);

// These two are in llvm-bolt-heatmap's formats.
std::string section_hotness_csv(const std::vector<SectionHotness>& rows);
std::string distribution_csv(const Heatmap& map);

std::string working_set_table(const std::vector<Heatmap>& maps, uint64_t cutoff);

}  // namespace temper::report
