#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "profile/rewritten/executed.h"
#include "profile/rewritten/routes.h"

namespace temper::profile {

// What the original does for one move of its copy.
struct Passage {
  // It has no instructions if the original's control flow does not explain the move.
  Route route;
  // Where it starts if the move came from outside.
  uint64_t landing = kOutside;
};

class Passages {
 public:
  Passages(const RewrittenBinary& rewritten, const cfg::Program& original)
      : rewritten_(rewritten), original_(original) {}

  // `return_address` is that of the inlined callee in which the move starts, or 0.
  Passage of(const Move& move, uint64_t return_address);

  // Where the original's call returns, if `to` follows what stands for one.
  std::optional<uint64_t> return_address_at(const Executed& to) const;
  bool enters_function(const Executed& to) const {
    return rewritten_.undo().function_entered_at(to.address).has_value();
  }

 private:
  std::vector<uint64_t> landings(const isa::Instruction* source, const Executed& to);
  const std::vector<uint64_t>& cases_of(uint64_t jump);
  Passage land(const Route& route, const Executed& to, uint64_t return_address);

  const RewrittenBinary& rewritten_;
  const cfg::Program& original_;
  absl::flat_hash_set<cfg::FunctionId> tables_read_;
  absl::flat_hash_map<uint64_t, std::vector<uint64_t>> cases_;
};

}  // namespace temper::profile
