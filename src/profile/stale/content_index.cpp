#include "profile/stale/content_index.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>

#include "profile/shapes.h"
#include "support/parallel.h"

namespace temper::profile {
namespace {

using cfg::FunctionId;

// A feature that more old functions have says little about which one a new function is.
constexpr size_t kMostHolders = 4;
constexpr size_t kMostRelatives = 3;
constexpr double kLeastShared = 0.1;

// Strictest first. Names are left out of two, as only one of the builds may have symbols.
using Digests = std::array<uint64_t, 4>;

Digests digests_of(const FunctionShape& function) {
  constexpr uint64_t kMultiplier = 0x9e3779b97f4a7c15;
  Digests digests{1, 2, 3, 4};
  for (const BlockShape& block : function.blocks) {
    const uint64_t names = uint64_t{block.names_hash} << 32;
    const Digests parts{names | block.exact_hash, block.exact_hash, names | block.loose_hash,
                        block.loose_hash};
    for (size_t level = 0; level < digests.size(); ++level) {
      digests[level] =
          (std::rotl(digests[level], 23) + parts[level]) * kMultiplier + block.condition;
    }
  }
  return digests;
}

// The hashes of its longer blocks, and of the names that any refers to.
std::vector<uint32_t> features_of(const FunctionShape& function) {
  constexpr uint32_t kLongEnough = 10;
  std::vector<uint32_t> features;
  for (const BlockShape& block : function.blocks) {
    if (block.names_hash != 0) features.push_back(block.names_hash);
    if (block.size >= kLongEnough) features.push_back(block.exact_hash);
    if (block.size >= 2 * kLongEnough) features.push_back(block.loose_hash);
  }
  std::ranges::sort(features);
  features.erase(std::unique(features.begin(), features.end()), features.end());
  return features;
}

struct Scanned {
  Digests digests{};
  // Old functions, with the share of their features and its own that both have.
  std::vector<std::pair<size_t, double>> likenesses;
};

class FeatureIndex {
 public:
  explicit FeatureIndex(std::span<const FunctionShape* const> wanted) : sizes_(wanted.size()) {
    for (size_t index = 0; index < wanted.size(); ++index) {
      if (wanted[index] == nullptr) continue;
      for (const uint32_t feature : features_of(*wanted[index])) {
        holders_[feature].push_back(index);
        ++sizes_[index];
      }
    }
  }

  Scanned scan(const FunctionShape& function) const {
    const std::vector<uint32_t> features = features_of(function);
    std::map<size_t, double> votes;
    for (const uint32_t feature : features) {
      const auto found = holders_.find(feature);
      if (found == holders_.end() || found->second.size() > kMostHolders) continue;
      for (const size_t holder : found->second) ++votes[holder];
    }
    Scanned scanned{digests_of(function)};
    for (const auto& [holder, count] : votes) {
      const double shared = count / std::max(features.size(), sizes_[holder]);
      if (shared >= kLeastShared) scanned.likenesses.emplace_back(holder, shared);
    }
    return scanned;
  }

 private:
  absl::flat_hash_map<uint32_t, std::vector<size_t>> holders_;
  std::vector<size_t> sizes_;
};

void add_twins(std::span<const FunctionShape* const> wanted, const std::vector<Scanned>& scanned,
               std::vector<Lookalikes>& found) {
  absl::flat_hash_map<uint64_t, std::shared_ptr<std::vector<FunctionId>>> by_digest;
  for (const FunctionShape* function : wanted) {
    if (function == nullptr) continue;
    for (const uint64_t digest : digests_of(*function)) by_digest[digest];
  }
  for (size_t index = 0; index < scanned.size(); ++index) {
    for (const uint64_t digest : scanned[index].digests) {
      const auto twins = by_digest.find(digest);
      if (twins == by_digest.end()) continue;
      if (!twins->second) twins->second = std::make_shared<std::vector<FunctionId>>();
      twins->second->push_back(static_cast<FunctionId>(index));
    }
  }
  for (size_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index] == nullptr) continue;
    for (const uint64_t digest : digests_of(*wanted[index])) {
      if (!found[index].twins) found[index].twins = by_digest[digest];
    }
  }
}

void add_relatives(const std::vector<Scanned>& scanned, std::vector<Lookalikes>& found) {
  std::vector<std::tuple<double, size_t, FunctionId>> likenesses;
  for (size_t index = 0; index < scanned.size(); ++index) {
    for (const auto& [old, shared] : scanned[index].likenesses) {
      likenesses.emplace_back(-shared, old, static_cast<FunctionId>(index));
    }
  }
  std::ranges::sort(likenesses);
  for (const auto& [unused, old, id] : likenesses) {
    if (found[old].relatives.size() < kMostRelatives) found[old].relatives.push_back(id);
  }
}

}  // namespace

std::vector<Lookalikes> find_lookalikes(const cfg::Program& program,
                                        std::span<const FunctionShape* const> wanted,
                                        const support::IdVector<FunctionId, bool>& is_taken) {
  const FeatureIndex features(wanted);
  const std::vector<Scanned> scanned = support::parallel_map(is_taken.size(), [&](size_t index) {
    const auto id = static_cast<FunctionId>(index);
    if (is_taken[id] || program[id].kind != cfg::FunctionKind::Normal) return Scanned{};
    return features.scan(shape_of(program, cfg::build_graph(program, id), nullptr));
  });
  std::vector<Lookalikes> found(wanted.size());
  add_twins(wanted, scanned, found);
  add_relatives(scanned, found);
  return found;
}

}  // namespace temper::profile
