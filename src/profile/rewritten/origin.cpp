#include "profile/rewritten/origin.h"

#include "elf/original.h"
#include "profile/check.h"
#include "profile/rewritten/retrace.h"
#include "profile/rewritten/routes.h"

namespace temper::profile {
namespace {

void note_unmatched(const RewrittenBinary& rewritten, const BinaryCounts& counts,
                    Accounting& accounting) {
  for (const SampleCount& sample : counts.samples) {
    if (rewritten.origin_of(sample.address) != kOutside) continue;
    accounting.samples.move(sample.count, Fate::ThisBinary, Fate::Unmatched);
  }
  for (const BranchCount& branch : counts.branches) {
    if (branch.from == kOutside || rewritten.origin_of(branch.from) != kOutside) continue;
    accounting.branches.move(branch.count, Fate::ThisBinary, Fate::Unmatched);
  }
}

BinaryCounts to_original(const RewrittenBinary& rewritten, const cfg::Program& original,
                         BinaryCounts counts) {
  BinaryCounts traces = retrace(rewritten, original, counts);
  counts.branches.clear();
  counts.ranges.clear();
  // A return address belongs to the call before it, which may have been followed by other code.
  std::vector<StackCount> stacks = std::exchange(counts.stacks, {});
  for (StackCount& stack : stacks) {
    for (uint64_t& frame : stack.frames) {
      const uint64_t back = &frame == stack.frames.data() || frame == kOutside ? 0 : 1;
      frame = rewritten.origin_of(frame - back);
      if (frame != kOutside) frame += back;
    }
  }
  translate(counts, [&](uint64_t address) { return rewritten.origin_of(address); });
  counts.stacks = std::move(stacks);
  std::erase_if(counts.simulated, [&](const PredictionCount& site) {
    const std::optional<isa::Instruction> branch = instruction_at(original, site.address);
    return !branch || branch->flow != isa::Flow::ConditionalJump;
  });
  normalize(counts);
  add(counts, std::move(traces));
  return counts;
}

}  // namespace

std::optional<Origin> trace_origin(const Module& module, const elf::Binary& binary,
                                   const cfg::Program& original) {
  const RewrittenBinary rewritten(binary);
  const Placement placement(original.binary(), "");
  Origin origin{rewritten.undo().identity};
  Agreement agreement;
  for (const auto& [event, track] : module.tracks) {
    PlacedTrack placed = place_and_check(track, "", binary, nullptr, agreement);
    Accounting& accounting = origin.events[event] = claim(track);
    drop(placed, accounting);
    note_unmatched(rewritten, placed.counts, accounting);

    Track& traced = origin.tracks[event];
    traced = {to_original(rewritten, original, std::move(placed.counts)),
              accounting.samples[Fate::ThisBinary], track.broken_ranges};
    translate(traced.counts, [&](uint64_t address) { return placement.offset_of(address); });
  }
  return agreement.is_good() ? std::optional(std::move(origin)) : std::nullopt;
}

std::optional<Origin> recover_origin(const Module& module, const elf::Binary& rewritten,
                                     ShapeDetail detail) {
  elf::Original recovered = elf::recover_original(rewritten);
  const cfg::Program original(std::move(recovered.binary), std::move(recovered.debug_file));
  std::optional<Origin> origin = trace_origin(module, rewritten, original);
  auto functions = origin ? shapes_of(original, origin->tracks, "", detail) : std::nullopt;
  if (!functions) return std::nullopt;
  origin->functions = std::move(*functions);
  return origin;
}

}  // namespace temper::profile
