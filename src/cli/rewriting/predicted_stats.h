#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "passes/pipeline.h"
#include "report/stats/counters.h"

namespace temper::cli {

// By their addresses, which they keep when they are inlined.
struct IndirectJumps {
  absl::flat_hash_map<uint64_t, uint64_t> tail_calls;  // how often each left its function
  absl::flat_hash_set<uint64_t> through_tables;
};

// Works out the counters of `temper stats` for the functions as the passes leave them.
class PredictedStats : public passes::Observer {
 public:
  // `functions` need not outlive this. With `each_pass`, every pass gets a table of its own.
  PredictedStats(const cfg::Program& program, std::span<const profile::CountedFunction> functions,
                 bool each_pass);

  void observe(std::string_view pass, const passes::Function& function) override;
  std::string text() const;

 private:
  struct Step {
    std::string_view pass;
    report::Counters total;
  };

  const cfg::Program& program_;
  bool each_pass_;
  absl::flat_hash_map<cfg::FunctionId, report::Counters> originals_;
  IndirectJumps jumps_;
  report::Counters before_;
  std::vector<Step> steps_;
  std::mutex mutex_;
};

}  // namespace temper::cli
