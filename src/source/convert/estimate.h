#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>

#include "source/convert/sightings.h"

namespace temper::source {

// Works out how often each source position ran from the blocks in which it was seen.
class Estimator {
 public:
  Estimator(const Subject& subject, std::span<const Sighting> all);

  // `seen` is all of one position's sightings. There is none where a count would mislead the
  // reader.
  std::optional<uint64_t> count(std::span<const Sighting> seen) const;

 private:
  uint64_t busiest_block(std::span<const Sighting> seen) const;
  uint64_t callee_of(const Sighting& call) const;
  uint64_t repeats(std::span<const Sighting> in_block) const;
  uint64_t passes_through(std::span<const Sighting> copies) const;
  std::optional<uint64_t> count_for_gcc(std::span<const Sighting> seen) const;
  bool is_one_line_loop(std::span<const Sighting> seen) const;
  bool is_told_by_branches(std::span<const Sighting> seen, uint64_t count) const;
  template <class Visit>
  void for_each_operation(std::span<const Sighting> seen, const Visit& visit) const;

  const Subject& subject_;
  const profile::CountedFunction& function_;
  bool has_markers_;
  support::IdVector<cfg::BlockId, uint8_t> heads_loop_;
  // For GCC 16: the count of the position of the branch that ends a block.
  absl::flat_hash_map<std::pair<dwarf::ScopeId, cfg::BlockId>, uint64_t> branch_counts_;
};

}  // namespace temper::source
