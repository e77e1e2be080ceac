#include "dwarf/source_map.h"

#include <algorithm>

namespace temper::dwarf {

const Row* SourceMap::row_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(rows, address, {}, &Row::address);
  if (after == rows.begin() || address - after[-1].address >= after[-1].size) return nullptr;
  return &after[-1];
}

std::span<const Row> SourceMap::rows_in(support::AddressRange range) const {
  auto first = std::ranges::lower_bound(rows, range.begin, {}, &Row::address);
  const auto last = std::ranges::lower_bound(first, rows.end(), range.end, {}, &Row::address);
  if (first != rows.begin() && first[-1].address + first[-1].size > range.begin) --first;
  return {first, last};
}

std::optional<ScopeId> SourceMap::scope_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(
      spans, address, {}, [](const ScopeSpan& span) { return span.range.begin; });
  if (after == spans.begin() || !after[-1].range.contains(address)) return std::nullopt;
  return after[-1].innermost;
}

std::vector<Frame> SourceMap::stack_at(uint64_t address) const {
  const Row* row = row_at(address);
  if (row == nullptr) return {};
  const std::optional<ScopeId> innermost = scope_at(address);
  if (!innermost) return {{nullptr, row->location}};

  std::vector<Frame> stack;
  Location location = row->location;
  for (ScopeId id = *innermost; id != support::kNone<ScopeId>; id = scopes[id].parent) {
    stack.push_back({&routines[scopes[id].routine], location});
    location = scopes[id].call;
  }
  return stack;
}

}  // namespace temper::dwarf
