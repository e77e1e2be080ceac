#include "profile/check.h"

#include <algorithm>
#include <utility>

#include "cfg/graph.h"
#include "isa/decode.h"
#include "profile/placement.h"

namespace temper::profile {
namespace {

uint64_t total_of(const std::vector<SampleCount>& samples) {
  uint64_t total = 0;
  for (const SampleCount& sample : samples) total += sample.count;
  return total;
}

// An interrupt or a system call can leave the binary from any instruction, so only branches that
// stay inside are tested.
void drop_refuted_branches(std::vector<BranchCount>& branches, const elf::Binary& binary,
                           Agreement& agreement) {
  const isa::Arch arch = isa::arch_of(binary.header().e_machine);
  uint64_t decoded_at = kOutside;
  std::optional<isa::Instruction> source;
  std::erase_if(branches, [&](const BranchCount& branch) {
    if (branch.from == kOutside || branch.to == kOutside) return false;
    if (std::exchange(decoded_at, branch.from) != branch.from) {
      source = isa::decode(arch, binary.bytes_from(branch.from), branch.from);
    }
    const bool is_refuted = !source || !can_branch(*source, branch.to);
    agreement.note(branch.count, is_refuted);
    return is_refuted;
  });
}

// The hottest functions settle it, so only they are decoded.
void test_samples(const std::vector<SampleCount>& samples, const cfg::Program& program,
                  Agreement& agreement) {
  constexpr size_t kFunctionsTested = 64;
  struct Group {
    cfg::FunctionId function;
    std::span<const SampleCount> samples;
    uint64_t total = 0;
  };
  std::vector<Group> groups;
  for (const SampleCount& sample : samples) {
    const std::optional<cfg::FunctionId> function = program.function_containing(sample.address);
    if (!function) continue;
    if (groups.empty() || groups.back().function != *function)
      groups.push_back({*function, {&sample, 1}});
    groups.back().samples = {groups.back().samples.data(), &sample + 1};
    groups.back().total += sample.count;
  }
  std::ranges::stable_sort(groups, std::greater(), &Group::total);
  groups.resize(std::min(groups.size(), kFunctionsTested));
  for (const Group& group : groups) {
    const cfg::Graph graph = cfg::build_graph(program, group.function);
    if (graph.doubt != cfg::Doubt::None) continue;
    for (const SampleCount& sample : group.samples) {
      agreement.note(sample.count, graph.instruction_at(sample.address) == nullptr);
    }
  }
}

}  // namespace

bool can_branch(const isa::Instruction& source, uint64_t target) {
  if (!source.is_branch()) return false;
  const bool is_direct = source.is_direct_jump() || source.flow == isa::Flow::Call;
  return !is_direct || source.target() == target;
}

void Agreement::note(uint64_t count, bool is_refuted) {
  if (count == 0) return;
  tested += count;
  ++tested_sites;
  refuted += is_refuted ? count : 0;
  refuted_sites += is_refuted ? 1 : 0;
}

bool Agreement::is_good() const {
  constexpr uint64_t kFewSites = 2;
  const bool many_sites = refuted_sites > kFewSites && refuted_sites > tested_sites / 4;
  return refuted <= tested / 20 && !(many_sites && refuted > tested / 200);
}

bool Agreement::is_proof() const {
  // Start-up code is alike in many programs, so a few branches prove nothing.
  constexpr uint64_t kEnoughSites = 32;
  return tested_sites >= kEnoughSites && refuted_sites == 0;
}

Accounting claim(const Track& track) {
  Accounting claimed;
  claimed.samples[Fate::ThisBinary] = track.samples;
  claimed.branches[Fate::ThisBinary] = track.branches();
  return claimed;
}

void drop(const PlacedTrack& placed, Accounting& accounting) {
  accounting.samples.move(placed.dropped_samples, Fate::ThisBinary, Fate::ContradictsCode);
  accounting.branches.move(placed.dropped_branches, Fate::ThisBinary, Fate::ContradictsCode);
}

PlacedTrack place_and_check(Track track, std::string_view anchor, const elf::Binary& binary,
                            const cfg::Program* program, Agreement& agreement) {
  const uint64_t samples = total_of(track.counts.samples);
  const uint64_t branches = track.branches();
  const Placement placement(binary, anchor);
  translate(track.counts, [&](uint64_t offset) { return placement.address_of(offset); });
  const uint64_t dropped_samples = samples - total_of(track.counts.samples);
  agreement.note(dropped_samples, true);
  agreement.note(branches - track.branches(), true);

  drop_refuted_branches(track.counts.branches, binary, agreement);
  if (program != nullptr) test_samples(track.counts.samples, *program, agreement);
  const uint64_t dropped_branches = branches - track.branches();
  return {std::move(track.counts), dropped_samples, dropped_branches};
}

}  // namespace temper::profile
