// A stripped program built without unwind tables says nothing of where its functions are. Decoding
// the gaps gives two clues: the target of a call, and aligned code that nothing before it reaches.
// A wrong guess costs speed, not safety: control that leaves a copy lands in the original.

#include "cfg/gaps.h"

#include <algorithm>

#include "isa/decode.h"

namespace temper::cfg {
namespace {

using support::AddressRange;

constexpr uint64_t kUsualAlignment = 16;

std::vector<AddressRange> find_gaps(const elf::Binary& binary, const std::vector<Function>& known) {
  std::vector<AddressRange> gaps;
  for (const elf::Section& section : binary.sections()) {
    if (!section.is_code()) continue;
    uint64_t covered = section.sh_addr;
    const auto add_gap_before = [&](uint64_t end) {
      // Shorter gaps are the padding between functions.
      if (end >= covered + kUsualAlignment || (covered == section.sh_addr && end > covered)) {
        gaps.push_back({covered, end});
      }
    };
    auto function = std::ranges::lower_bound(known, section.sh_addr, {}, &Function::address);
    for (; function != known.end() && function->address < section.range().end; ++function) {
      add_gap_before(function->address);
      covered = function->range().end;
    }
    add_gap_before(section.range().end);
  }
  return gaps;
}

struct Clues {
  std::vector<uint64_t> starts;
  std::vector<uint64_t> callees;
  std::vector<uint64_t> instructions;
};

void find_clues(const elf::Binary& binary, AddressRange gap, Clues& clues) {
  const isa::Arch arch = isa::arch_of(binary.header().e_machine);
  const support::Bytes code = binary.bytes_from(gap.begin);
  const uint64_t end = gap.begin + std::min<uint64_t>(gap.size(), code.size());
  bool between_functions = true;
  bool is_first = true;
  uint64_t furthest_branch = 0;
  for (uint64_t address = gap.begin; address < end;) {
    const auto instruction = isa::decode(arch, code.subspan(address - gap.begin), address);
    if (!instruction) {
      address = support::align_up(address + 1, kUsualAlignment);
      between_functions = true;
      continue;
    }
    clues.instructions.push_back(address);
    if (instruction->role != isa::Role::Padding) {
      const bool looks_new = address % kUsualAlignment == 0 && address > furthest_branch;
      if (between_functions && (is_first || looks_new)) clues.starts.push_back(address);
      is_first = false;
      between_functions = !instruction->may_continue();
    }
    if (instruction->flow == isa::Flow::Call) clues.callees.push_back(instruction->target());
    if (instruction->flow == isa::Flow::ConditionalJump && gap.contains(instruction->target())) {
      furthest_branch = std::max(furthest_branch, instruction->target());
    }
    address = instruction->end();
  }
}

}  // namespace

std::vector<Function> guess_functions_in_gaps(const elf::Binary& binary,
                                              const std::vector<Function>& known) {
  const std::vector<AddressRange> gaps = find_gaps(binary, known);
  Clues clues{.starts = {binary.header().e_entry}};
  for (const AddressRange gap : gaps) find_clues(binary, gap, clues);
  std::vector<uint64_t>& starts = clues.starts;
  // Data can look like a call, and a patch at its target would cut an instruction in two.
  std::ranges::sort(clues.instructions);
  std::ranges::copy_if(clues.callees, std::back_inserter(starts), [&](uint64_t callee) {
    return std::ranges::binary_search(clues.instructions, callee);
  });
  std::ranges::sort(starts);
  starts.erase(std::unique(starts.begin(), starts.end()), starts.end());

  std::vector<Function> guesses;
  for (const AddressRange gap : gaps) {
    auto start = std::ranges::lower_bound(starts, gap.begin);
    for (; start != starts.end() && *start < gap.end; ++start) {
      const uint64_t end = start + 1 == starts.end() ? gap.end : std::min(start[1], gap.end);
      guesses.push_back(
          {.address = *start, .size = static_cast<uint32_t>(end - *start), .is_guessed = true});
    }
  }
  return guesses;
}

}  // namespace temper::cfg
