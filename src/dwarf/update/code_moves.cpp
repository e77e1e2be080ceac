#include "dwarf/update/code_moves.h"

#include <algorithm>

namespace temper::dwarf {
namespace {

using elf::CopiedRun;
using support::AddressRange;

constexpr uint64_t kLongestInstruction = 15;

// The part of `run` that stands for `range`, which overlaps its original.
AddressRange part_for(const CopiedRun& run, AddressRange range) {
  if (run.is_made_up) return run.code;
  const uint64_t shift = run.code.begin - run.origin;
  return {std::max(range.begin, run.origin) + shift,
          std::min(range.end, run.original().end) + shift};
}

}  // namespace

template <class Visit>
void CodeMoves::for_each_run_from(Range range, const Visit& visit) const {
  if (range.begin >= range.end) return;
  for (auto source = std::ranges::upper_bound(sources_, range.begin, {}, &Source::reach);
       source != sources_.end() && source->origin < range.end; ++source) {
    if (runs_[source->run].original().end > range.begin) visit(runs_[source->run]);
  }
}

CodeMoves::CodeMoves(std::vector<CopiedRun> runs, absl::flat_hash_map<uint64_t, uint64_t> entries,
                     std::vector<Range> patches)
    : runs_(std::move(runs)),
      entries_(std::move(entries)),
      patches_(std::move(patches)),
      is_extra_(runs_.size()) {
  std::ranges::sort(patches_, {}, &Range::begin);
  sources_.reserve(runs_.size());
  for (uint32_t i = 0; i < runs_.size(); ++i) {
    sources_.push_back({runs_[i].origin, runs_[i].original().end, i});
  }
  std::ranges::stable_sort(sources_, {}, &Source::origin);
  uint64_t reach = 0;
  for (Source& source : sources_) source.reach = reach = std::max(reach, source.reach);

  for (size_t i = 0; i < runs_.size(); ++i) {
    if (!runs_[i].is_made_up) continue;
    for_each_run_from(runs_[i].original(), [&](const CopiedRun& other) {
      if (!other.is_made_up) is_extra_[i] = true;
    });
  }
}

std::vector<const CopiedRun*> CodeMoves::runs_from(std::span<const Range> ranges) const {
  std::vector<const CopiedRun*> found;
  for (const Range range : ranges) {
    for_each_run_from(range, [&](const CopiedRun& run) { found.push_back(&run); });
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

std::vector<AddressRange> CodeMoves::translate(std::span<const Range> ranges) const {
  std::vector<Range> parts;
  for (const Range range : ranges) {
    for_each_run_from(range, [&](const CopiedRun& run) {
      const Range part = part_for(run, range);
      if (!parts.empty() && parts.back().end == part.begin) {
        parts.back().end = part.end;
      } else {
        parts.push_back(part);
      }
    });
  }
  std::ranges::sort(parts, {}, &Range::begin);
  size_t count = 0;
  for (const Range part : parts) {
    if (count != 0 && part.begin <= parts[count - 1].end) {
      parts[count - 1].end = std::max(parts[count - 1].end, part.end);
    } else {
      parts[count++] = part;
    }
  }
  parts.resize(count);
  return parts;
}

std::optional<uint64_t> CodeMoves::start_of(Range range) const {
  std::optional<uint64_t> start;
  for_each_run_from(range, [&](const CopiedRun& run) {
    if (!start && is_principal(run)) start = part_for(run, range).begin;
  });
  return start;
}

std::optional<uint64_t> CodeMoves::return_address(uint64_t address) const {
  const Range before{address - kLongestInstruction, address};
  std::optional<uint64_t> end;
  for_each_run_from(before, [&](const CopiedRun& run) {
    if (!is_principal(run)) return;
    const bool reaches = run.is_made_up || run.original().end >= address;
    end = reaches ? std::optional(part_for(run, before).end) : std::nullopt;
  });
  return end;
}

std::optional<uint64_t> CodeMoves::entry_of(uint64_t function) const {
  const auto found = entries_.find(function);
  return found != entries_.end() ? std::optional(found->second) : std::nullopt;
}

std::optional<AddressRange> CodeMoves::patch_around(uint64_t address) const {
  const auto next = std::ranges::upper_bound(patches_, address, {}, &Range::end);
  return next != patches_.end() && next->begin < address ? std::optional(*next) : std::nullopt;
}

bool CodeMoves::has_patch_in(Range range) const {
  const auto next = std::ranges::upper_bound(patches_, range.begin, {}, &Range::end);
  return next != patches_.end() && next->begin < range.end;
}

}  // namespace temper::dwarf
