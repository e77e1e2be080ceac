#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "profile/placement.h"
#include "profile/recording/read_recording.h"
#include "profile/recording/sample_counter.h"
#include "runtime/branch_predictor.h"

namespace temper::profile {

// Runs a simulated branch predictor for each thread over its traces, in time order.
class Simulation {
 public:
  Simulation(const ModuleTable& modules, CodeFinder find_code)
      : modules_(modules), find_code_(std::move(find_code)) {}

  void run(const perf::TimedRecord& record, uint32_t tid, const MemoryView& view);
  void end_thread(uint32_t tid) { predictors_.erase(tid); }

  struct Site {
    uint32_t event;
    Location location;
    PredictionCount count;  // by link-time address
  };
  const std::vector<Site>& sites() const { return sites_; }

 private:
  struct Code {
    elf::Binary binary;
    Placement placement;
  };
  // The conditional branches of a straight run, as a slice of `run_sites_`.
  struct Run {
    uint32_t begin = 0;
    uint32_t end = 0;
    bool last_is_taken = false;
  };

  const Code* code_of(ModuleId module);
  Run decode(uint32_t event, const Step& step);

  const ModuleTable& modules_;
  CodeFinder find_code_;
  absl::flat_hash_map<ModuleId, std::unique_ptr<Code>> code_;
  absl::flat_hash_map<uint32_t, std::unique_ptr<runtime::BranchPredictor>> predictors_;
  // By start, then by event and length.
  absl::flat_hash_map<std::pair<Location, uint64_t>, Run> runs_;
  std::vector<uint32_t> run_sites_;
  absl::flat_hash_map<std::pair<Location, uint32_t>, uint32_t> site_numbers_;
  std::vector<Site> sites_;
  std::vector<Step> steps_;
};

}  // namespace temper::profile
