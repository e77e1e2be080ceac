// One statement is many instructions, so the usual count of a position is that of its busiest
// block. That is too low once the compiler has copied the statement, as it does with the test of
// every rotated loop:
//
//     if (i < n)                      1,000 times
//       do ... while (i < n);         2,000 times: the test ran 3,000 times, not 2,000
//
// A branch, a call or a marker happens once each time its operation runs, however many copies there
// are. So those that share a column are summed.

#include "source/convert/estimate.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "source/convert/markers.h"
#include "source/convert/runs.h"

namespace temper::source {
namespace {

// Operations whose counts are this close are taken to run together.
bool are_alike(uint64_t a, uint64_t b) { return std::min(a, b) >= std::max(a, b) * 0.8; }

}  // namespace

Estimator::Estimator(const Subject& subject, std::span<const Sighting> all)
    : subject_(subject),
      function_(subject.function),
      has_markers_(subject.is_for_gcc() && has_markers(subject)),
      heads_loop_(function_.graph.blocks.size()) {
  for (const cfg::Edge& edge : function_.graph.edges) {
    if (edge.to <= edge.from) heads_loop_[edge.to] = 1;
  }
  if (!subject.is_for_gcc() || subject.options.reader.release < 16) return;
  const auto position_of = [](const Sighting& s) { return std::pair(s.scope, s.position); };
  for_each_run(all, position_of, [&](std::span<const Sighting> seen) {
    const auto branches = std::ranges::equal_range(seen, Sign::Branch, {}, &Sighting::sign);
    if (branches.empty()) return;
    const uint64_t count = count_for_gcc(seen).value_or(0);
    for (const Sighting& s : branches) branch_counts_[std::pair(s.scope, s.block)] = count;
  });
}

// The largest count within each numbered copy, summed over the copies.
uint64_t Estimator::busiest_block(std::span<const Sighting> seen) const {
  using Copy = std::pair<uint16_t, uint64_t>;
  absl::InlinedVector<Copy, 4> copies;
  for (const Sighting& s : seen) {
    auto copy = std::ranges::find(copies, s.copy, &Copy::first);
    if (copy == copies.end()) copy = copies.insert(copy, {s.copy, 0});
    copy->second = std::max(copy->second, function_.block_counts[s.block] * s.multiplicity);
  }
  uint64_t sum = 0;
  for (const auto& [copy, count] : copies) sum += count;
  return sum;
}

uint64_t Estimator::callee_of(const Sighting& call) const {
  const isa::Instruction& instruction = function_.graph.instructions[call.instruction];
  return instruction.is_relative ? instruction.target() : 0;
}

// An unrolled loop repeats a marker or call within one block. Calls to different callees are a
// macro's.
uint64_t Estimator::repeats(std::span<const Sighting> in_block) const {
  const auto callee = [&](const Sighting& s) { return callee_of(s); };
  if (in_block[0].sign != Sign::Call) return in_block.size();
  return std::ranges::count(in_block, callee(in_block[0]), callee);
}

// A macro or a switch makes several branches in one column. Those follow one another directly, so
// control that goes from one of the blocks to the next is counted only once.
uint64_t Estimator::passes_through(std::span<const Sighting> copies) const {
  const cfg::Graph& graph = function_.graph;
  uint64_t entered = 0;
  uint64_t continued = 0;
  const auto block_of = [](const Sighting& s) { return s.block; };
  for_each_run(copies, block_of, [&](std::span<const Sighting> in_block) {
    const cfg::BlockId block = in_block[0].block;
    entered += function_.block_counts[block] * repeats(in_block);
    if (in_block.size() == copies.size()) return;
    for (const cfg::EdgeId id : graph.edges_from(block)) {
      const cfg::BlockId next = graph.edges[id].to;
      const auto found = std::ranges::lower_bound(copies, next, {}, block_of);
      if (found == copies.end() || found->block != next || heads_loop_[next] != 0) continue;
      if (found->sign != Sign::Call || callee_of(*found) != callee_of(in_block[0])) {
        continued += function_.edge_counts[id];
      }
    }
  });
  return entered - std::min(entered, continued);
}

// Calls visit(count) for each marker, branch and call of the source.
template <class Visit>
void Estimator::for_each_operation(std::span<const Sighting> seen, const Visit& visit) const {
  for_each_run(
      seen, [](const Sighting& s) { return std::pair(s.sign, s.column); },
      [&](std::span<const Sighting> copies) {
        if (copies[0].sign == Sign::Code) return;
        visit(std::max(passes_through(copies), busiest_block(copies)));
      });
}

std::optional<uint64_t> Estimator::count(std::span<const Sighting> seen) const {
  if (subject_.is_for_gcc()) {
    const std::optional<uint64_t> count = count_for_gcc(seen);
    return count && is_told_by_branches(seen, *count) ? std::nullopt : count;
  }
  uint64_t most = busiest_block(seen);
  if (seen.size() > 1) {
    for_each_operation(seen, [&](uint64_t count) { most = std::max(most, count); });
  }
  return most;
}

std::optional<uint64_t> Estimator::count_for_gcc(std::span<const Sighting> seen) const {
  if (seen[0].sign == Sign::Code) {
    // GCC keeps the line of code that it runs speculatively, and drops only its marker.
    const uint64_t count = busiest_block(seen);
    return count == 0 || !has_markers_ ? std::optional(count) : std::nullopt;
  }
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for_each_operation(seen, [&](uint64_t count) {
    least = std::min(least, count);
    most = std::max(most, count);
  });
  if (are_alike(least, most)) return most;
  // With discriminators, these are copies or moved code, and GCC infers the block better by itself.
  if (subject_.options.reader.release > 12) return std::nullopt;
  if (is_one_line_loop(seen)) return most;
  // Both blocks of `if (failed) return;` get this count. GCC raises a block
  // to fit its other lines and its edges, and never lowers one.
  return least;
}

// As in `for (...) work();`, where the first statement's count would make the whole loop look cold.
bool Estimator::is_one_line_loop(std::span<const Sighting> seen) const {
  const std::span<const Sighting> calls =
      std::ranges::equal_range(seen, Sign::Call, {}, &Sighting::sign);
  const auto first_statement =
      std::ranges::equal_range(seen, std::pair(Sign::Marker, seen[0].column), {},
                               [](const Sighting& s) { return std::pair(s.sign, s.column); });
  return busiest_block(calls) > 2 * passes_through(first_statement);
}

// GCC 16 also gives an edge the count of any assignment whose value crosses it, however far away,
// which can make an error path as hot as a loop. A branch's line is seldom an assignment's, so a
// block that ends in one needs no other.
bool Estimator::is_told_by_branches(std::span<const Sighting> seen, uint64_t count) const {
  return seen[0].position.line != 0 && std::ranges::all_of(seen, [&](const Sighting& s) {
           const auto branch = branch_counts_.find(std::pair(s.scope, s.block));
           return s.sign != Sign::Branch && branch != branch_counts_.end() &&
                  are_alike(count, branch->second);
         });
}

}  // namespace temper::source
