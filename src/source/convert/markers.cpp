#include "source/convert/markers.h"

#include <algorithm>
#include <ranges>

namespace temper::source {
namespace {

using dwarf::ScopeId;

constexpr ScopeId kNoScope = support::kNone<ScopeId>;
// Scheduling moves a statement's code no further from its marker than this, as a rule.
constexpr size_t kInstructionsToSearch = 16;

}  // namespace

bool has_markers(const Subject& subject) {
  // A function's own marker and its first statement's share its first address.
  const uint64_t start = subject.function.graph.blocks[cfg::BlockId{}].address;
  return subject.maker.family == Family::Gcc && subject.map.rows_in({start, start + 1}).size() > 1;
}

MarkerScopes::MarkerScopes(const Subject& subject) : subject_(subject) {
  for (const ScopeId id : support::IdRange(subject.root, subject.scope_count())) {
    const dwarf::Scope& scope = subject.map.scopes[id];
    const dwarf::Routine& routine = subject.routine_of(id);
    lines_.push_back({{routine.file, routine.line}, &routine});
    if (!scope.is_inlined()) continue;
    lines_.push_back({{scope.call.file, scope.call.line}, &subject.routine_of(scope.parent)});
    if (scope.entry != 0) entries_[std::pair(scope.entry, scope.entry_view)] = id;
  }
  std::ranges::stable_sort(lines_, {}, &OwnedLine::place);
}

const dwarf::Routine* MarkerScopes::owner_of(const dwarf::Location& location) const {
  const auto after = std::ranges::upper_bound(lines_, std::pair(location.file, location.line), {},
                                              &OwnedLine::place);
  return after != lines_.begin() && after[-1].place.first == location.file ? after[-1].owner
                                                                           : nullptr;
}

// Instances of a template share their lines, so routines are compared by declaration.
ScopeId MarkerScopes::enclosing(ScopeId id, const dwarf::Routine& owner) const {
  for (; id != kNoScope; id = subject_.map.scopes[id].parent) {
    const dwarf::Routine& routine = subject_.routine_of(id);
    if (routine.file == owner.file && routine.line == owner.line) break;
  }
  return id;
}

ScopeId MarkerScopes::find(const dwarf::Row& row, uint32_t view, std::span<const ScopeId> scopes,
                           size_t next) {
  if (std::exchange(address_, row.address) != row.address) entered_.clear();
  if (const auto entry = entries_.find(std::pair(row.address, view)); entry != entries_.end()) {
    return entered_.emplace_back(entry->second);
  }
  const dwarf::Routine* owner = owner_of(row.location);
  if (owner == nullptr) return kNoScope;

  ScopeId found = kNoScope;
  const auto search = [&](ScopeId inner) {
    if (found == kNoScope) found = enclosing(inner, *owner);
  };
  for (const ScopeId scope : std::views::reverse(entered_)) search(scope);
  search(scopes[next]);
  if (found != kNoScope && subject_.map.scopes[found].entry == row.address &&
      subject_.map.scopes[found].entry_view > view) {
    found = kNoScope;  // that copy starts after this marker
  }
  if (next != 0) search(scopes[next - 1]);
  for (const ScopeId scope : scopes.subspan(next + 1) | std::views::take(kInstructionsToSearch))
    search(scope);
  search(subject_.root);
  return found;
}

}  // namespace temper::source
