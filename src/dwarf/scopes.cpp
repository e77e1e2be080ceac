#include <absl/container/flat_hash_set.h>
#include <dwarf.h>

#include <queue>

#include "dwarf/unit_map.h"

namespace temper::dwarf {
namespace {

using support::AddressRange;
using support::kNone;

// A copy refers to its abstract instance, which refers to a declaration; LTO adds a step or two.
constexpr int kLongestOriginChain = 16;
// Users of the scopes recurse over them. Real programs nest inlined calls some tens deep.
constexpr size_t kDeepestNesting = 1000;

bool is_aggregate(uint16_t tag) {
  return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type ||
         tag == DW_TAG_enumeration_type;
}

// Gives each address to the last scope that covers it, which is the innermost.
std::vector<ScopeSpan> flatten(std::vector<ScopeSpan> nested) {
  std::ranges::sort(nested, {}, [](const ScopeSpan& span) { return span.range.begin; });
  std::vector<ScopeSpan> flat;
  std::priority_queue<std::pair<ScopeId, uint64_t>> open;  // with the address where each ends
  uint64_t at = 0;
  for (auto next = nested.begin(); next != nested.end() || !open.empty();) {
    if (open.empty()) at = next->range.begin;
    for (; next != nested.end() && next->range.begin == at; ++next) {
      open.emplace(next->innermost, next->range.end);
    }
    const auto [scope, end] = open.top();
    const uint64_t stop = next != nested.end() ? std::min(end, next->range.begin) : end;
    flat.push_back({{at, stop}, scope});
    at = stop;
    while (!open.empty() && open.top().second <= at) open.pop();
  }
  return flat;
}

// Walks a unit's entries once, decoding only those of functions that have code.
class ScopeReader {
 public:
  ScopeReader(const Unit& unit, const WantedCode& wanted, FileNumbers& files, SourceMap& map)
      : unit_(unit), wanted_(wanted), files_(files), map_(map) {}

  void read() {
    const std::vector<Abbreviation>& shapes = unit_.abbreviations();
    support::Reader in = unit_.reader_at(unit_.root_offset());
    std::vector<Level> levels(1);
    while (!in.at_end()) {
      const uint64_t code = in.uleb();
      if (code == 0) {
        if (levels.size() > 1) levels.pop_back();
        continue;
      }
      const Abbreviation& shape = unit_.shape_of(shapes, code);
      Level level = levels.back();
      if (visit(in, shape, level) && shape.has_children) levels.push_back(level);
      if (levels.size() > kDeepestNesting) in.fail_damaged("debugging entries nest too deeply");
    }
    map_.spans = flatten(std::move(nested_));
  }

 private:
  struct Level {
    ScopeId function = kNone<ScopeId>;
    ScopeId scope = kNone<ScopeId>;
    bool is_in_function = false;
  };

  // Returns false if it has passed over the entry's children too.
  bool visit(support::Reader& in, const Abbreviation& shape, Level& level) {
    const Encoding encoding = unit_.encoding();
    const bool has_code = shape.has(Field::LowPc) || shape.has(Field::Ranges);
    if (shape.tag == DW_TAG_subprogram) level = {.is_in_function = true};

    if (shape.tag == DW_TAG_subprogram && has_code) {
      level.function = level.scope = add_function(read_entry(in, shape, encoding));
    } else if (shape.tag == DW_TAG_inlined_subroutine && level.scope != kNone<ScopeId>) {
      level.scope = add_inlined_call(read_entry(in, shape, encoding), level.scope);
      map_.scopes[level.function].last_inlined = level.scope;
    } else if (is_aggregate(shape.tag) && shape.has(Field::Sibling) && !level.is_in_function) {
      // Types are most of C++'s entries, and only local ones have their methods' code inside.
      const EntryReference next = unit_.follow(read_sibling(in, shape, encoding));
      if (next.unit != &unit_ || next.offset < in.offset()) return true;
      prefetch_from(in.seek(next.offset).offset());
      return false;
    } else {
      skip_entry(in, shape, encoding);
    }
    return true;
  }

  // Each skip would otherwise wait for memory, since it depends on the one before.
  void prefetch_from(size_t offset) {
    constexpr size_t kDistance = 4096;
    constexpr size_t kCacheLine = 64;
    const size_t end = std::min(offset + kDistance, unit_.bytes().size());
    for (prefetched_ = std::max(prefetched_, offset); prefetched_ < end;
         prefetched_ += kCacheLine) {
      __builtin_prefetch(&unit_.bytes()[prefetched_]);
    }
  }

  ScopeId add_function(const Entry& entry) {
    ranges_.clear();
    unit_.read_ranges(entry, ranges_);
    const bool is_wanted =
        std::ranges::any_of(ranges_, [&](AddressRange range) { return wanted_.overlaps(range); });
    // Of functions that the linker folded together, the first stands for all.
    if (!is_wanted || !starts_.insert(ranges_[0].begin).second) return kNone<ScopeId>;
    return add_scope({.routine = add_routine(entry),
                      .entry = ranges_[0].begin,
                      .last_inlined = map_.scopes.next_id()});
  }

  ScopeId add_inlined_call(const Entry& entry, ScopeId parent) {
    ranges_.clear();
    unit_.read_ranges(entry, ranges_);
    const auto number = [&](Field field) { return static_cast<uint32_t>(entry[field].number); };
    const EntryReference origin = unit_.follow(entry[Field::Origin]);
    const auto [known, is_new] = routines_.try_emplace(std::pair(origin.unit, origin.offset));
    if (is_new || origin.unit == nullptr) known->second = add_routine(entry);

    const Value start = entry[Field::EntryPc];
    return add_scope({.parent = parent,
                      .routine = known->second,
                      .call = {files_.find(unit_, number(Field::CallFile)), number(Field::CallLine),
                               number(Field::CallColumn), number(Field::Discriminator)},
                      .entry = is_address(start) ? unit_.address(start) : 0,
                      .entry_view = number(Field::EntryView)});
  }

  ScopeId add_scope(const Scope& scope) {
    const ScopeId id = map_.scopes.add(scope);
    for (const AddressRange range : ranges_) {
      if (range.begin < range.end && wanted_.overlaps(range)) nested_.push_back({range, id});
    }
    return id;
  }

  // The nearest of each attribute wins: GCC gives a constructor's declaration a linkage name that
  // no symbol has, and its abstract instance the real one.
  RoutineId add_routine(Entry entry) {
    Routine routine;
    const Unit* unit = &unit_;
    for (int step = 0; step < kLongestOriginChain; ++step) {
      if (routine.name.empty()) routine.name = unit->string(entry[Field::Name]);
      if (routine.linkage_name.empty()) {
        routine.linkage_name = unit->string(entry[Field::LinkageName]);
      }
      if (routine.line == 0) routine.line = entry[Field::DeclarationLine].number;
      if (routine.file == FileId{} && entry[Field::DeclarationFile]) {
        routine.file = files_.find(*unit, entry[Field::DeclarationFile].number);
      }
      routine.is_external |= entry[Field::External].number != 0;

      const EntryReference origin = unit->follow(entry[Field::Origin]);
      if (origin.unit == nullptr) break;
      unit = origin.unit;
      entry = unit->entry_at(origin.offset);
    }
    return map_.routines.add(routine);
  }

  const Unit& unit_;
  const WantedCode& wanted_;
  FileNumbers& files_;
  SourceMap& map_;
  size_t prefetched_ = 0;
  std::vector<AddressRange> ranges_;  // of the entry being read
  std::vector<ScopeSpan> nested_;
  absl::flat_hash_set<uint64_t> starts_;
  absl::flat_hash_map<std::pair<const Unit*, uint64_t>, RoutineId> routines_;
};

}  // namespace

void read_scopes(const Unit& unit, const WantedCode& wanted, FileNumbers& files, SourceMap& map) {
  ScopeReader(unit, wanted, files, map).read();
  unit.file().release(unit.bytes());
}

}  // namespace temper::dwarf
