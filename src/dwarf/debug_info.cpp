// DWARF is read here and not by libdw, which decodes, sorts and keeps a unit's whole line table to
// answer one question, expands every compressed section, and cannot be shared between threads.

#include "dwarf/debug_info.h"

#include <dwarf.h>

#include <map>

#include "dwarf/split_units.h"
#include "dwarf/unit_map.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::dwarf {
namespace {

using support::AddressRange;
using support::index_of;

struct Claim {
  uint64_t begin = 0;
  UnitId unit{};
};
// Disjoint ranges of code, by the address where each ends.
using Claims = std::map<uint64_t, Claim>;

void claim_what_is_free(Claims& claims, AddressRange range, UnitId unit) {
  for (auto next = claims.upper_bound(range.begin); range.begin < range.end; ++next) {
    const uint64_t end = next == claims.end() ? range.end : std::min(range.end, next->second.begin);
    if (range.begin < end) claims.emplace_hint(next, end, Claim{range.begin, unit});
    if (next == claims.end()) return;
    range.begin = next->first;
  }
}

template <class Items, class Key>
void sort_unless_sorted(Items& items, Key key) {
  if (!std::ranges::is_sorted(items, {}, key)) std::ranges::stable_sort(items, {}, key);
}

// Joins the maps of units, each of which numbers its files, routines and scopes from 0.
class MapJoiner {
 public:
  explicit MapJoiner(const std::vector<SourceMap>& parts) {
    size_t rows = 0;
    for (const SourceMap& part : parts) rows += part.rows.size();
    whole_.rows.reserve(rows);
  }

  void add(const SourceMap& part, UnitId unit) {
    support::IdVector<FileId, FileId> files;
    for (const std::string& path : part.files) {
      const auto [known, is_new] = files_.try_emplace(path, whole_.files.next_id());
      if (is_new) whole_.files.add(path);
      files.add(known->second);
    }
    const uint32_t first_routine = whole_.routines.size();
    const uint32_t first_scope = whole_.scopes.size();
    for (Routine routine : part.routines) {
      routine.file = files[routine.file];
      routine.unit = unit;
      whole_.routines.add(routine);
    }
    for (Scope scope : part.scopes) {
      if (scope.is_inlined()) scope.parent = ScopeId{first_scope + index_of(scope.parent)};
      scope.last_inlined = ScopeId{first_scope + index_of(scope.last_inlined)};
      scope.routine = RoutineId{first_routine + index_of(scope.routine)};
      scope.call.file = files[scope.call.file];
      whole_.scopes.add(scope);
    }
    for (const ScopeSpan& span : part.spans) {
      whole_.spans.push_back({span.range, ScopeId{first_scope + index_of(span.innermost)}});
    }
    for (Row row : part.rows) {
      row.location.file = files[row.location.file];
      whole_.rows.push_back(row);
    }
  }

  SourceMap finish() {
    sort_unless_sorted(whole_.spans, [](const ScopeSpan& span) { return span.range.begin; });
    sort_unless_sorted(whole_.rows, &Row::address);
    return std::move(whole_);
  }

 private:
  SourceMap whole_;
  absl::flat_hash_map<std::string, FileId> files_{{"", FileId{}}};
};

}  // namespace

struct DebugInfo::Data {
  Data(const elf::Binary& binary, const elf::Binary& holder, const elf::DebugSearch& search)
      : file(holder.path(), holder.file()),
        split(binary.path()),
        lowest_address(lowest_code_address(holder)) {
    if (const std::optional<std::string> path = elf::find_shared_debug_file(holder, search)) {
      shared_file.emplace(*path, support::MappedFile::open(*path));
      shared_list.read(*shared_file, shared_file->sections());
      list.shared = &shared_list;
    }
    list.read(file, file.sections());
    for (const std::unique_ptr<Unit>& unit : list.units) add_unit(*unit);
    file.release(file.sections().info);
  }

  void add_unit(const Unit& unit) {
    if (!unit.describes_code()) return;
    const UnitId id = units.add(&unit);
    std::vector<AddressRange> ranges;
    unit.read_ranges(unit.root(), ranges);
    for (const AddressRange range : ranges) {
      if (range.begin >= lowest_address) claim_what_is_free(claims, range, id);
    }
  }

  std::map<UnitId, WantedCode> divide(std::vector<AddressRange> code) const {
    std::ranges::sort(code, {}, &AddressRange::begin);
    std::map<UnitId, WantedCode> wanted;
    uint64_t done = 0;
    for (AddressRange range : code) {
      range.begin = std::max(range.begin, done);
      if (range.begin >= range.end) continue;
      done = range.end;
      for (auto claim = claims.upper_bound(range.begin);
           claim != claims.end() && claim->second.begin < range.end; ++claim) {
        WantedCode& part = wanted[claim->second.unit];
        part.lowest_address = lowest_address;
        part.ranges.push_back(
            {std::max(range.begin, claim->second.begin), std::min(range.end, claim->first)});
      }
    }
    return wanted;
  }

  SourceMap map_unit(const Unit& unit, const WantedCode& wanted) {
    SourceMap map;
    FileNumbers files(map);
    read_rows(unit, wanted, files, map);
    read_scopes(split.resolve(unit), wanted, files, map);
    return map;
  }

  DwarfFile file;
  UnitList list;
  std::optional<DwarfFile> shared_file;
  UnitList shared_list;
  SplitUnits split;
  uint64_t lowest_address;
  support::IdVector<UnitId, const Unit*> units;
  Claims claims;
};

DebugInfo::DebugInfo(std::unique_ptr<Data> data) : data_(std::move(data)) {}
DebugInfo::DebugInfo(DebugInfo&&) noexcept = default;
DebugInfo& DebugInfo::operator=(DebugInfo&&) noexcept = default;
DebugInfo::~DebugInfo() = default;

std::optional<DebugInfo> DebugInfo::open(const elf::Binary& binary,
                                         const std::optional<elf::Binary>& debug_file,
                                         const elf::DebugSearch& search) {
  const elf::Binary& holder = debug_file && elf::has_dwarf(*debug_file) ? *debug_file : binary;
  if (!elf::has_dwarf(holder)) return std::nullopt;
  return DebugInfo(std::make_unique<Data>(binary, holder, search));
}

DebugInfo DebugInfo::require(const elf::Binary& binary,
                             const std::optional<elf::Binary>& debug_file,
                             const elf::DebugSearch& search) {
  std::optional<DebugInfo> info = open(binary, debug_file, search);
  if (!info) {
    support::fail(
        "{}: no line information; compile with -g and record again, or name a separate "
        "debug file with --debug-file",
        binary.path());
  }
  return std::move(*info);
}

support::IdRange<UnitId> DebugInfo::units() const { return data_->units.ids(); }

UnitDescription DebugInfo::describe(UnitId id) const {
  const Unit& skeleton = *data_->units[id];
  const Unit& unit = data_->split.resolve(skeleton);
  const auto text = [&](Field field) {
    const Unit& holder = unit.root()[field] ? unit : skeleton;
    return holder.string(holder.root()[field]);
  };
  return {text(Field::Name), text(Field::Directory), text(Field::Producer),
          static_cast<uint16_t>(unit.root()[Field::Language].number)};
}

std::optional<UnitId> DebugInfo::unit_containing(uint64_t address) const {
  const auto claim = data_->claims.upper_bound(address);
  if (claim == data_->claims.end() || address < claim->second.begin) return std::nullopt;
  return claim->second.unit;
}

SourceMap DebugInfo::map(std::vector<AddressRange> code) const {
  const std::map<UnitId, WantedCode> by_unit = data_->divide(std::move(code));
  const std::vector<std::pair<UnitId, WantedCode>> jobs(by_unit.begin(), by_unit.end());
  std::vector<SourceMap> parts = support::parallel_map(jobs.size(), [&](size_t index) {
    return data_->map_unit(*data_->units[jobs[index].first], jobs[index].second);
  });

  MapJoiner joiner(parts);
  for (size_t index = 0; index < parts.size(); ++index) {
    joiner.add(std::exchange(parts[index], {}), jobs[index].first);
  }
  return joiner.finish();
}

}  // namespace temper::dwarf
