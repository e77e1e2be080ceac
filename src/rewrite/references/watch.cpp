#include "rewrite/references/watch.h"

#include "isa/x86/encode.h"

namespace temper::rewrite {

using support::AddressRange;

void AddressSet::add(AddressRange range) {
  const uint64_t end = std::clamp(range.end, span_.begin, span_.end) - span_.begin;
  for (uint64_t bit = std::max(range.begin, span_.begin) - span_.begin; bit < end;) {
    const uint64_t count = std::min(64 - bit % 64, end - bit);
    words_[bit / 64] |= (~uint64_t{0} >> (64 - count)) << bit % 64;
    bit += count;
  }
}

AddressRange span_of(const cfg::Program& program) {
  if (program.functions().empty()) return {};
  return {program.functions().front().address,
          program.functions().back().range().end + isa::x86::kJumpSize};
}

Watch::Watch(const cfg::Program& program, std::span<const cfg::Graph* const> graphs)
    : program(program),
      graphs(graphs),
      bodies_(span_of(program)),
      covered_(span_of(program)),
      entries_(span_of(program)) {
  for (const cfg::Graph* graph : graphs) {
    for (const cfg::FunctionId region : graph->regions) {
      const AddressRange body = program[region].range();
      const auto next = static_cast<cfg::FunctionId>(support::index_of(region) + 1);
      const uint64_t limit =
          next == program.functions().next_id() ? UINT64_MAX : program[next].address;
      bodies_.add(body);
      covered_.add({body.begin, std::min(body.end + isa::x86::kJumpSize, limit)});
    }
    const cfg::Function& function = program[graph->function];
    entries_.add({function.address, function.address + 1});
    if (function.is_guessed) guessed_.push_back(function.address);
  }
  std::ranges::sort(guessed_);
}

}  // namespace temper::rewrite
