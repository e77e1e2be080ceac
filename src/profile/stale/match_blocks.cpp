// Most blocks are a few instructions that many others have too, and one new variable changes the
// registers all over a function. So only blocks that are distinctive in both builds are paired by
// content alone. The rest are paired by spreading from those along the edges, where a small
// likeness is enough; the surest steps come first, since a wrong pair misleads its neighbours.

#include "profile/stale/match_blocks.h"

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <array>
#include <span>

#include "support/text.h"

namespace temper::profile {
namespace {

using Blocks = std::vector<uint32_t>;

uint64_t mix(uint64_t a, uint64_t b) {
  const uint64_t product = (a ^ (a >> 31) ^ 0x5bd1e995) * 0x9e3779b97f4a7c15;
  return (product ^ (product >> 29)) + b;
}

// The same for a test and its opposite.
uint64_t test_of(const BlockShape& block) { return (block.condition + 1) / 2; }

uint64_t exact_key(const BlockShape& block) {
  return mix(mix(block.exact_hash, block.names_hash), test_of(block));
}
uint64_t loose_key(const BlockShape& block) {
  return mix(mix(block.loose_hash, block.names_hash), test_of(block));
}
uint64_t work_key(const BlockShape& block) {
  return mix(block.loose_hash, block.successors.size());
}

struct Side {
  explicit Side(const FunctionShape& function)
      : blocks(function.blocks), predecessors(blocks.size()), partner(blocks.size(), kNoBlock) {
    for (uint32_t index = 0; index < blocks.size(); ++index) {
      for (const uint32_t next : blocks[index].successors) predecessors[next].push_back(index);
    }
  }

  bool is_free(uint32_t index) const { return index < blocks.size() && partner[index] == kNoBlock; }

  // Register allocation puts blocks of nothing but moves on edges, in one build and not the next.
  bool is_glue(uint32_t index) const {
    return is_free(index) && blocks[index].loose_hash == 0 && blocks[index].successors.size() == 1;
  }
  uint32_t past_glue(uint32_t index) const {
    return is_glue(index) ? blocks[index].successors.front() : index;
  }

  // The free blocks among `near`, and among those that lie behind glue.
  Blocks free_among(const Blocks& near, bool backwards) const {
    Blocks found;
    for (const uint32_t index : near) {
      if (is_free(index)) found.push_back(index);
      if (!is_glue(index)) continue;
      for (const uint32_t next : backwards ? predecessors[index] : blocks[index].successors) {
        if (is_free(next)) found.push_back(next);
      }
    }
    std::ranges::sort(found);
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }

  uint64_t surroundings_key(uint32_t index) const {
    uint64_t after = 0;
    uint64_t before = 0;
    for (const uint32_t next : blocks[index].successors) after += mix(loose_key(blocks[next]), 0);
    for (const uint32_t last : predecessors[index]) before += mix(loose_key(blocks[last]), 0);
    return mix(mix(loose_key(blocks[index]), after), before);
  }

  const std::vector<BlockShape>& blocks;
  std::vector<Blocks> predecessors;
  Blocks partner;
};

class Matcher {
 public:
  Matcher(const FunctionShape& before, const FunctionShape& after) : old_(before), new_(after) {}

  BlockMatch run() && {
    if (have_one_structure()) {
      for (uint32_t index = 0; index < old_.blocks.size(); ++index) pair(index, index);
    } else if (!old_.blocks.empty() && !new_.blocks.empty()) {
      // An entry that has changed may be a new test in front of the old one, so it waits.
      if (exact_key(old_.blocks.front()) == exact_key(new_.blocks.front())) pair(0, 0);
      pair_distinctive_blocks();
      spread(&Matcher::pair_by_content);
      spread(&Matcher::pair_by_order);
      spread(&Matcher::pair_by_position);
      pair(0, 0);
      spread(&Matcher::pair_by_content);
      spread(&Matcher::pair_by_position);
    }
    const double share = similarity();
    return {std::move(new_.partner), std::move(old_.partner), share};
  }

 private:
  // Of a block, or 0 if it is too plain to be told by that.
  using Key = absl::FunctionRef<uint64_t(const Side&, uint32_t)>;
  using Step = void (Matcher::*)(uint32_t, uint32_t);

  bool have_one_structure() const {
    return std::ranges::equal(old_.blocks, new_.blocks, [](const auto& a, const auto& b) {
      return a.successors == b.successors && a.condition == b.condition &&
             a.loose_hash == b.loose_hash;
    });
  }

  void pair(uint32_t before, uint32_t after) {
    if (!old_.is_free(before) || !new_.is_free(after)) return;
    old_.partner[before] = after;
    new_.partner[after] = before;
    paired_.push_back(before);
  }

  // Pairs the blocks whose key no other on their side has.
  void pair_unique(const Blocks& before, const Blocks& after, Key key) {
    if (before.empty() || after.empty()) return;
    constexpr uint32_t kSeveral = kNoBlock - 1;
    absl::flat_hash_map<uint64_t, std::array<uint32_t, 2>> holders;
    const auto enter = [&](const Side& side, const Blocks& blocks, size_t which) {
      for (const uint32_t index : blocks) {
        uint32_t& holder = holders.try_emplace(key(side, index), std::array{kNoBlock, kNoBlock})
                               .first->second[which];
        holder = holder == kNoBlock ? index : kSeveral;
      }
    };
    enter(old_, before, 0);
    enter(new_, after, 1);
    for (const uint32_t index : before) {
      const uint64_t value = key(old_, index);
      if (value != 0) pair(holders[value][0], holders[value][1]);
    }
  }

  void pair_distinctive_blocks() {
    constexpr uint32_t kLongEnough = 8;
    const auto all = [](const Side& side) {
      Blocks blocks(side.blocks.size());
      for (uint32_t index = 0; index < blocks.size(); ++index) blocks[index] = index;
      return blocks;
    };
    const Blocks before = all(old_);
    const Blocks after = all(new_);
    pair_unique(before, after, [](const Side& side, uint32_t index) {
      const BlockShape& block = side.blocks[index];
      const bool is_telling = block.size >= kLongEnough && block.loose_hash != 0;
      return is_telling || block.names_hash != 0 ? exact_key(block) : 0;
    });
    pair_unique(before, after, [](const Side& side, uint32_t index) {
      return side.blocks[index].loose_hash != 0 ? side.surroundings_key(index) : 0;
    });
    spread(&Matcher::pair_by_content);
    pair_unique(before, after, [](const Side& side, uint32_t index) {
      const BlockShape& block = side.blocks[index];
      const bool is_telling = block.size >= 3 * kLongEnough && block.loose_hash != 0;
      return is_telling || block.names_hash != 0 ? loose_key(block) : 0;
    });
    pair_unique(before, after, [](const Side& side, uint32_t index) -> uint64_t {
      return side.blocks[index].names_hash;
    });
  }

  // Applies `step` to every pair, old and new, and lets content have its turn at each new one
  // first.
  void spread(Step step) {
    size_t by_content = paired_.size();
    for (size_t next = 0; next < paired_.size(); ++next) {
      (this->*step)(paired_[next], old_.partner[paired_[next]]);
      for (; step != &Matcher::pair_by_content && by_content < paired_.size(); ++by_content) {
        pair_by_content(paired_[by_content], old_.partner[paired_[by_content]]);
      }
    }
  }

  // Calls `visit` with the successors of two blocks that correspond by their place alone.
  void for_each_side(uint32_t before, uint32_t after, const auto& visit) const {
    const Blocks& old_next = old_.blocks[before].successors;
    const Blocks& new_next = new_.blocks[after].successors;
    if (old_next.size() == 1 && new_next.size() == 1) visit(old_next[0], new_next[0]);
    if (const auto flip = inversion(old_.blocks[before], new_.blocks[after])) {
      for (const uint32_t side : {0, 1}) visit(old_next[side], new_next[side ^ *flip]);
    }
  }

  void pair_by_content(uint32_t before, uint32_t after) {
    for_each_side(before, after, [&](uint32_t a, uint32_t b) {
      if (loose_key(old_.blocks[a]) == loose_key(new_.blocks[b])) pair(a, b);
    });
    for (const bool backwards : {false, true}) {
      const Blocks old_near = old_.free_among(
          backwards ? old_.predecessors[before] : old_.blocks[before].successors, backwards);
      if (old_near.empty()) continue;
      const Blocks new_near = new_.free_among(
          backwards ? new_.predecessors[after] : new_.blocks[after].successors, backwards);
      for (const auto key : {exact_key, loose_key, work_key}) {
        pair_unique(old_near, new_near, [&](const Side& side, uint32_t index) {
          return side.is_free(index) && !side.is_glue(index) ? key(side.blocks[index]) : 0;
        });
      }
    }
  }

  void pair_by_order(uint32_t before, uint32_t after) {
    for (const uint32_t step : {1U, -1U}) {
      if (!old_.is_free(before + step) || !new_.is_free(after + step)) continue;
      const BlockShape& block = old_.blocks[before + step];
      if (block.loose_hash != 0 && loose_key(block) == loose_key(new_.blocks[after + step])) {
        pair(before + step, after + step);
      }
    }
  }

  // Whatever they hold, so long as they end alike.
  void pair_by_position(uint32_t before, uint32_t after) {
    const auto pair_if_they_end_alike = [&](uint32_t a, uint32_t b) {
      if (test_of(old_.blocks[a]) == test_of(new_.blocks[b]) &&
          old_.blocks[a].successors.size() == new_.blocks[b].successors.size()) {
        pair(a, b);
      }
    };
    for_each_side(before, after, [&](uint32_t a, uint32_t b) {
      pair_if_they_end_alike(old_.past_glue(a), new_.past_glue(b));
    });
    pair_cases(old_.blocks[before].successors, new_.blocks[after].successors);
    if (old_.predecessors[before].size() == 1 && new_.predecessors[after].size() == 1) {
      pair_if_they_end_alike(old_.predecessors[before][0], new_.predecessors[after][0]);
    }
  }

  // Between two cases of a switch that are paired, the others are in order if they are as many.
  void pair_cases(const Blocks& before, const Blocks& after) {
    if (before.size() <= 2 || after.size() <= 2) return;
    absl::flat_hash_map<uint32_t, size_t> positions;
    for (size_t position = 0; position < after.size(); ++position)
      positions[after[position]] = position;
    size_t old_start = 0;
    size_t new_start = 0;
    for (size_t old_end = 0; old_end <= before.size(); ++old_end) {
      size_t new_end = after.size();
      if (old_end < before.size()) {
        const auto found = positions.find(old_.partner[before[old_end]]);
        if (found == positions.end()) continue;
        new_end = found->second;
      }
      for (size_t step = 0;
           new_end - new_start == old_end - old_start && step < old_end - old_start; ++step) {
        pair(before[old_start + step], after[new_start + step]);
      }
      old_start = old_end + 1;
      new_start = new_end + 1;
    }
  }

  double similarity() const {
    uint64_t alike = 0;
    uint64_t total = 0;
    for (const BlockShape& block : new_.blocks) total += block.size;
    for (uint32_t index = 0; index < old_.blocks.size(); ++index) {
      const BlockShape& block = old_.blocks[index];
      total += block.size;
      if (old_.is_free(index) || !are_alike(block, new_.blocks[old_.partner[index]])) continue;
      alike += block.size + new_.blocks[old_.partner[index]].size;
    }
    return support::ratio(alike, total);
  }

  Side old_;
  Side new_;
  Blocks paired_;  // the old blocks, in the order of their pairing
};

}  // namespace

BlockMatch match_blocks(const FunctionShape& before, const FunctionShape& after) {
  return Matcher(before, after).run();
}

bool are_same(const BlockShape& a, const BlockShape& b) {
  return a.exact_hash == b.exact_hash && a.size == b.size;
}

bool are_alike(const BlockShape& a, const BlockShape& b) {
  return a.loose_hash == b.loose_hash || (a.names_hash != 0 && a.names_hash == b.names_hash);
}

std::optional<uint32_t> inversion(const BlockShape& a, const BlockShape& b) {
  if (a.condition == 0 || test_of(a) != test_of(b)) return std::nullopt;
  if (a.successors.size() != 2 || b.successors.size() != 2) return std::nullopt;
  return a.condition == b.condition ? 0 : 1;
}

}  // namespace temper::profile
