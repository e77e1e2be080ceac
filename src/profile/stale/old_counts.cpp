#include "profile/stale/old_counts.h"

#include <algorithm>

#include "profile/flow/observed.h"

namespace temper::profile {
namespace {

support::AddressRange range_of(const BlockShape& block) {
  return {block.offset, block.offset + block.size};
}

// Counts the runs over each block's first byte, and gives those that came from the block before.
std::vector<uint64_t> add_ranges(std::span<const BlockShape> shapes, const BinaryCounts& counts,
                                 std::vector<OldBlock>& blocks) {
  std::vector<uint64_t> fallen_in(shapes.size());
  // A heap of the runs that go on past the block before, by their ends.
  std::vector<const RangeCount*> open;
  const auto ends_later = [](const RangeCount* a, const RangeCount* b) {
    return a->last > b->last;
  };
  uint64_t running = 0;
  for (size_t index = 0; index < shapes.size(); ++index) {
    const support::AddressRange code = range_of(shapes[index]);
    const bool follows = index != 0 && range_of(shapes[index - 1]).end == code.begin;
    while (!open.empty() && (!follows || open.front()->last < code.begin)) {
      running -= open.front()->count;
      std::ranges::pop_heap(open, ends_later);
      open.pop_back();
    }
    blocks[index].count = fallen_in[index] = running;
    for (const RangeCount& range : within(counts.ranges, &RangeCount::first, code)) {
      if (range.first == code.begin) blocks[index].count += range.count;
      if (range.last < code.end) continue;
      running += range.count;
      open.push_back(&range);
      std::ranges::push_heap(open, ends_later);
    }
  }
  return fallen_in;
}

}  // namespace

std::vector<OldBlock> count_old_blocks(const FunctionShape& function, const BinaryCounts& counts) {
  const std::vector<BlockShape>& shapes = function.blocks;
  std::vector<OldBlock> blocks(shapes.size());
  const std::vector<uint64_t> fallen_in = add_ranges(shapes, counts, blocks);
  std::vector<uint64_t> jumped_in(shapes.size());
  for (size_t index = 0; index < shapes.size(); ++index) {
    OldBlock& block = blocks[index];
    block.branches = within(counts.branches, &BranchCount::from, range_of(shapes[index]));
    block.samples = within(counts.samples, &SampleCount::address, range_of(shapes[index]));
    if (block.branches.empty()) {
      block.edges.resize(shapes[index].successors.size());
      continue;
    }
    absl::flat_hash_map<uint64_t, uint64_t> taken;
    for (const BranchCount& branch : block.branches) taken[branch.to] += branch.count;
    for (const uint32_t next : shapes[index].successors) {
      block.edges.push_back(std::exchange(taken[shapes[next].offset], 0));
      jumped_in[next] += block.edges.back();
    }
  }
  // A run also ends where a call returns, or for exact counts with each block.
  for (uint32_t index = 0; index < shapes.size(); ++index) {
    blocks[index].entering = surplus(blocks[index].count, jumped_in[index]);
    if (index == 0 || shapes[index - 1].successors.empty()) continue;
    if (shapes[index - 1].successors.front() != index || shapes[index - 1].successors.size() > 2)
      continue;
    if (range_of(shapes[index - 1]).end != shapes[index].offset) continue;
    blocks[index - 1].edges.front() +=
        std::max(fallen_in[index], std::exchange(blocks[index].entering, 0));
  }
  return blocks;
}

uint64_t first_run_of(const FunctionShape& function, const BinaryCounts& counts) {
  const std::span<const FirstRun> runs = within(counts.first_runs, &FirstRun::address,
                                                {function.offset, function.offset + function.size});
  return runs.empty() ? 0 : std::ranges::min(runs, {}, &FirstRun::time).time;
}

}  // namespace temper::profile
