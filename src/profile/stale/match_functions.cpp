// Each rule proposes pairs, whose blocks are then matched, and the most similar are accepted first.
// Names settle nearly everything where there are any. Without them, content cannot tell the many
// instances of a template apart, so callers and neighbours that are already paired do.

#include "profile/stale/match_functions.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "profile/flow/observed.h"
#include "profile/shapes.h"
#include "profile/stale/content_index.h"
#include "support/parallel.h"

namespace temper::profile {
namespace {

using cfg::FunctionId;

// The similarity that a pair needs if content is all there is to go by, and if a paired call is
// too.
constexpr double kEnoughAlone = 0.5;
constexpr double kEnoughForCallees = 0.25;
// Searching by content reads all the code, which this share of a profile is not worth.
constexpr double kNegligible = 0.0005;
constexpr size_t kMostNamesakes = 16;

using Proposal = std::pair<size_t, FunctionId>;

class FunctionMatcher {
 public:
  FunctionMatcher(const cfg::Program& program, const std::vector<BranchCount>& calls,
                  std::span<OldFunction> functions)
      : program_(program), calls_(calls), old_(functions), is_taken_(program.functions().size()) {}

  void run() {
    std::vector<size_t> paired = settle(namesakes([](std::string_view name) { return name; }), 0);
    std::ranges::copy(settle(namesakes(stem_of), 0), std::back_inserter(paired));
    follow_calls(std::move(paired));

    std::vector<const FunctionShape*> wanted(old_.size());
    double weight = 0;
    for (size_t index = 0; index < old_.size(); ++index) {
      if (old_[index].counterpart) continue;
      wanted[index] = old_[index].shape;
      weight += old_[index].weight;
    }
    if (weight < kNegligible) return;
    const std::vector<Lookalikes> found = find_lookalikes(program_, wanted, is_taken_);
    follow_calls(settle(only_twins(found), kEnoughAlone));
    follow_calls(settle(nearest_twins(found), kEnoughAlone));
    follow_calls(settle(relatives(found), kEnoughAlone));
  }

 private:
  // Returns the old functions that were paired.
  std::vector<size_t> settle(std::vector<Proposal> proposals, double least_similarity) {
    std::erase_if(proposals, [&](const Proposal& each) { return !is_open(each); });
    std::ranges::sort(proposals);
    proposals.erase(std::unique(proposals.begin(), proposals.end()), proposals.end());
    std::vector<Counterpart> candidates = support::parallel_map(proposals.size(), [&](size_t i) {
      Counterpart candidate{cfg::build_graph(program_, proposals[i].second)};
      candidate.shape = shape_of(program_, candidate.graph, nullptr);
      candidate.blocks = match_blocks(*old_[proposals[i].first].shape, candidate.shape);
      return candidate;
    });
    const auto merit = [&](size_t i) {
      const FunctionShape& old = *old_[proposals[i].first].shape;
      return std::tuple(!old.file.empty() && old.file == candidates[i].shape.file,
                        candidates[i].blocks.similarity,
                        std::ranges::equal(old.blocks, candidates[i].shape.blocks, are_same));
    };
    std::vector<std::pair<decltype(merit(0)), size_t>> order;
    for (size_t i = 0; i < proposals.size(); ++i) order.emplace_back(merit(i), i);
    std::ranges::stable_sort(order, std::greater(), [](const auto& each) { return each.first; });

    std::vector<size_t> paired;
    for (const auto& [unused, i] : order) {
      if (!is_open(proposals[i]) || candidates[i].graph.blocks.empty()) continue;
      if (candidates[i].blocks.similarity < least_similarity) continue;
      is_taken_[proposals[i].second] = true;
      old_[proposals[i].first].counterpart = std::move(candidates[i]);
      paired.push_back(proposals[i].first);
    }
    return paired;
  }

  bool is_open(const Proposal& proposal) const {
    return !old_[proposal.first].counterpart && !is_taken_[proposal.second];
  }

  std::vector<Proposal> namesakes(std::string_view (*key_of)(std::string_view)) const {
    // For each name, the new functions that have it and the source files of their symbols.
    absl::flat_hash_map<std::string_view, std::vector<std::pair<FunctionId, std::string_view>>>
        by_name;
    for (const OldFunction& old : old_) {
      if (!old.counterpart && !old.shape->name.empty()) by_name[key_of(old.shape->name)];
    }
    if (by_name.empty()) return {};
    for (const FunctionId id : program_.functions().ids()) {
      const auto enter = [&](std::string_view name, std::string_view file) {
        const auto found = by_name.find(key_of(name));
        if (found != by_name.end() && !is_taken_[id]) found->second.emplace_back(id, file);
      };
      if (program_[id].kind == cfg::FunctionKind::PltStub) enter(program_.name(id), "");
      for (const elf::Symbol& symbol : program_.symbols(id)) enter(symbol.name, symbol.file);
    }
    std::vector<Proposal> proposals;
    for (size_t index = 0; index < old_.size(); ++index) {
      const FunctionShape& old = *old_[index].shape;
      if (old_[index].counterpart || old.name.empty()) continue;
      const auto& all = by_name[key_of(old.name)];
      std::vector<FunctionId> ids;
      for (const auto& [id, file] : all) {
        if (all.size() <= kMostNamesakes || file == old.file) ids.push_back(id);
      }
      if (ids.size() > kMostNamesakes) continue;
      for (const FunctionId id : ids) proposals.emplace_back(index, id);
    }
    return proposals;
  }

  void follow_calls(std::vector<size_t> paired) {
    while (!paired.empty()) {
      std::vector<Proposal> proposals;
      for (const size_t caller : paired) propose_callees(old_[caller], proposals);
      paired = settle(std::move(proposals), kEnoughForCallees);
    }
  }

  void propose_callees(const OldFunction& caller, std::vector<Proposal>& proposals) const {
    const Counterpart& now = *caller.counterpart;
    for (uint32_t index = 0; index < caller.shape->blocks.size(); ++index) {
      if (now.blocks.new_of[index] == kNoBlock) continue;
      const BlockShape& block = caller.shape->blocks[index];
      const auto id = static_cast<cfg::BlockId>(now.blocks.new_of[index]);
      for (const BranchCount& call :
           within(calls_, &BranchCount::from, {block.offset, block.offset + block.size})) {
        const std::optional<size_t> callee = old_function_at(old_, call.to);
        if (!callee || old_[*callee].counterpart) continue;
        const std::optional<uint64_t> site = now.same_place(*caller.shape, index, call.from);
        for (const isa::Instruction& each : now.graph.instructions_of(id)) {
          if (each.flow != isa::Flow::Call && !each.is_direct_jump()) continue;
          if (site && each.address != *site) continue;
          const std::optional<FunctionId> target = program_.function_starting_at(each.target());
          if (target) proposals.emplace_back(*callee, *target);
        }
      }
    }
  }

  static std::vector<Proposal> only_twins(const std::vector<Lookalikes>& found) {
    std::vector<Proposal> proposals;
    for (size_t index = 0; index < found.size(); ++index) {
      if (found[index].twins && found[index].twins->size() == 1) {
        proposals.emplace_back(index, found[index].twins->front());
      }
    }
    return proposals;
  }

  // The functions of an object file keep their distances from each other, wherever it is linked.
  std::vector<Proposal> nearest_twins(const std::vector<Lookalikes>& found) const {
    std::vector<std::pair<uint64_t, FunctionId>> best(old_.size(), {UINT64_MAX, FunctionId{}});
    std::optional<uint64_t> shift;
    const auto consider = [&](size_t index) {
      const OldFunction& old = old_[index];
      if (old.counterpart) shift = old.counterpart->shape.offset - old.shape->offset;
      if (old.counterpart || !found[index].twins) return;
      const std::vector<FunctionId>& twins = *found[index].twins;
      const uint64_t expected = old.shape->offset + shift.value_or(0);
      const auto address_of = [&](FunctionId id) { return program_[id].address; };
      const size_t after =
          std::ranges::lower_bound(twins, expected, {}, address_of) - twins.begin();
      for (const size_t near : {after - 1, after}) {
        if (near >= twins.size() || is_taken_[twins[near]]) continue;
        const uint64_t address = address_of(twins[near]);
        const uint64_t distance = std::max(address, expected) - std::min(address, expected);
        best[index] = std::min(best[index], {distance, twins[near]});
      }
    };
    for (size_t index = 0; index < old_.size(); ++index) consider(index);
    for (size_t index = old_.size(); index-- > 0;) consider(index);
    std::vector<Proposal> proposals;
    for (size_t index = 0; index < old_.size(); ++index) {
      if (best[index].first != UINT64_MAX) proposals.emplace_back(index, best[index].second);
    }
    return proposals;
  }

  static std::vector<Proposal> relatives(const std::vector<Lookalikes>& found) {
    std::vector<Proposal> proposals;
    for (size_t index = 0; index < found.size(); ++index) {
      for (const FunctionId id : found[index].relatives) proposals.emplace_back(index, id);
    }
    return proposals;
  }

  const cfg::Program& program_;
  const std::vector<BranchCount>& calls_;
  std::span<OldFunction> old_;
  support::IdVector<FunctionId, bool> is_taken_;
};

}  // namespace

std::optional<uint64_t> Counterpart::same_place(const FunctionShape& old, uint32_t block,
                                                uint64_t offset) const {
  const uint32_t partner = blocks.new_of[block];
  if (partner == kNoBlock || !are_same(old.blocks[block], shape.blocks[partner])) {
    return std::nullopt;
  }
  const uint64_t address = offset - old.blocks[block].offset + shape.blocks[partner].offset;
  return graph.instruction_at(address) != nullptr ? std::optional(address) : std::nullopt;
}

std::optional<size_t> old_function_at(std::span<const OldFunction> functions, uint64_t offset) {
  const auto found = std::ranges::lower_bound(
      functions, offset, {}, [](const OldFunction& each) { return each.shape->offset; });
  if (found == functions.end() || found->shape->offset != offset) return std::nullopt;
  return found - functions.begin();
}

void match_functions(const cfg::Program& program, const std::vector<BranchCount>& calls,
                     std::span<OldFunction> functions) {
  FunctionMatcher(program, calls, functions).run();
}

}  // namespace temper::profile
