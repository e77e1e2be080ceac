#include "profile/rewritten/executed.h"

#include <algorithm>

#include "isa/decode.h"
#include "profile/flow/observed.h"

namespace temper::profile {
namespace {

std::optional<isa::Instruction> decode(const elf::Binary& binary, uint64_t address) {
  return isa::decode(isa::Arch::X86_64, binary.bytes_from(address), address);
}

Executed describe(const RewrittenBinary& rewritten, const isa::Instruction& instruction) {
  Executed executed{
      .address = instruction.address, .length = instruction.length, .flow = instruction.flow};
  if (const elf::CopiedRun* run = rewritten.run_at(instruction.address)) {
    executed.origin = run->origin_of(instruction.address);
    executed.is_made_up = run->is_made_up;
    return executed;
  }
  // An entry patch precedes the whole of its function, even if it lies after an endbr64.
  const std::optional<uint64_t> patched =
      instruction.flow == isa::Flow::Jump
          ? rewritten.undo().function_entered_at(instruction.target())
          : std::nullopt;
  executed.origin = patched ? *patched : rewritten.origin_of(instruction.address);
  executed.is_made_up = patched.has_value();
  return executed;
}

std::vector<Executed> decode_touched(const RewrittenBinary& rewritten, const BinaryCounts& counts) {
  std::vector<std::pair<uint64_t, uint64_t>> touched;
  for (const RangeCount& range : counts.ranges) touched.emplace_back(range.first, range.last);
  for (const BranchCount& branch : counts.branches) {
    for (const uint64_t end : {branch.from, branch.to}) {
      if (end != kOutside) touched.emplace_back(end, end);
    }
  }
  std::ranges::sort(touched);
  std::vector<Executed> executed;
  uint64_t next = 0;
  for (const auto& [first, last] : touched) {
    for (next = std::max(next, first); next <= last;) {
      const std::optional<isa::Instruction> instruction = decode(rewritten.binary(), next);
      if (!instruction) break;
      executed.push_back(describe(rewritten, *instruction));
      next = instruction->end();
      if (!instruction->may_continue()) break;
    }
  }
  return executed;
}

Executed* if_inside(Executed* executed) {
  return executed != nullptr && executed->origin != kOutside ? executed : nullptr;
}

}  // namespace

RewrittenBinary::RewrittenBinary(const elf::Binary& binary)
    : binary_(binary),
      undo_(elf::read_undo_record(binary)),
      first_added_(undo_.first_added()),
      map_(elf::read_origin_map(binary).value_or(elf::OriginMap{})) {}

const elf::CopiedRun* RewrittenBinary::run_at(uint64_t address) const {
  if (address < first_added_ || address == kOutside) return nullptr;
  const std::span<const elf::CopiedRun> runs = map_.runs_in({address, address + 1});
  return runs.empty() ? nullptr : &runs.front();
}

uint64_t RewrittenBinary::origin_of(uint64_t address) const {
  if (address < first_added_) return address;
  const elf::CopiedRun* run = run_at(address);
  return run == nullptr ? kOutside : run->origin_of(address);
}

std::optional<uint64_t> RewrittenBinary::origin_of_call_before(uint64_t address) const {
  const elf::CopiedRun* run = run_at(address - 1);
  if (run == nullptr) return std::nullopt;
  if (run->is_made_up) return run->origin;
  std::optional<isa::Instruction> last = decode(binary_, run->code.begin);
  while (last && last->end() < address) last = decode(binary_, last->end());
  if (!last || last->end() != address || !last->is_call()) return std::nullopt;
  return run->origin_of(last->address);
}

Moves::Moves(const RewrittenBinary& rewritten, const BinaryCounts& counts)
    : branches_(counts.branches), executed_(decode_touched(rewritten, counts)) {
  // Instructions with the same number lie on one straight line.
  std::vector<uint32_t> line(executed_.size());
  for (size_t index = 1; index < executed_.size(); ++index) {
    const Executed& before = executed_[index - 1];
    const bool continues = before.address + before.length == executed_[index].address &&
                           isa::Instruction{.flow = before.flow}.may_continue();
    line[index] = line[index - 1] + (continues ? 0 : 1);
  }
  // First the runs that start and end at each instruction, then their running sum.
  std::vector<uint64_t> ending(executed_.size());
  for (const RangeCount& range : counts.ranges) {
    const Executed* first = at(range.first);
    const Executed* last = at(range.last);
    if (first == nullptr || last == nullptr) continue;
    if (line[first - executed_.data()] != line[last - executed_.data()]) continue;
    executed_[first - executed_.data()].count += range.count;
    ending[last - executed_.data()] += range.count;
  }
  uint64_t carried = 0;
  for (size_t index = 0; index < executed_.size(); ++index) {
    executed_[index].count += carried;
    carried = executed_[index].onward = executed_[index].count - ending[index];
  }
}

Executed* Moves::at(uint64_t address) {
  const auto found = std::ranges::lower_bound(executed_, address, {}, &Executed::address);
  return found != executed_.end() && found->address == address ? &*found : nullptr;
}

Move Moves::move_of(const BranchCount& branch) {
  return {if_inside(at(branch.from)), if_inside(at(branch.to)), branch.count, branch.mispredicts};
}

void Moves::for_each(absl::FunctionRef<void(const Move&)> visit) {
  for (Executed& each : executed_) {
    if (each.onward != 0) visit({if_inside(&each), if_inside(&each + 1), each.onward});
  }
  for (const BranchCount& branch : branches_) visit(move_of(branch));
}

void Moves::for_each_from(Executed& from, absl::FunctionRef<void(const Move&)> visit) {
  if (from.onward != 0) visit({if_inside(&from), if_inside(&from + 1), from.onward});
  for (const BranchCount& branch :
       within(branches_, &BranchCount::from, {from.address, from.address + 1})) {
    visit(move_of(branch));
  }
}

}  // namespace temper::profile
