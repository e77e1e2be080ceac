#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <span>

#include "dwarf/source_map.h"
#include "dwarf/unit.h"

namespace temper::dwarf {

// The code that one unit is asked about.
struct WantedCode {
  std::vector<support::AddressRange> ranges;  // in order, without overlaps
  // Linkers move the addresses of code that they discard to 0 or just above: below this.
  uint64_t lowest_address = 0;

  // The first range that ends above `address`.
  auto next_range(uint64_t address) const {
    return std::ranges::upper_bound(ranges, address, {}, &support::AddressRange::end);
  }
  bool overlaps(support::AddressRange range) const {
    const auto next = next_range(range.begin);
    return range.begin >= lowest_address && next != ranges.end() && next->begin < range.end;
  }
};

// Turns the file numbers of units into the files of a SourceMap, building only the paths in use.
class FileNumbers {
 public:
  explicit FileNumbers(SourceMap& map) : map_(map) {}
  FileId find(const Unit& unit, uint64_t number);

 private:
  struct File {
    std::string_view directory;
    std::string_view name;
    FileId id = support::kNone<FileId>;
  };
  static std::vector<File> read_files(const Unit& unit);

  SourceMap& map_;
  absl::flat_hash_map<const Unit*, std::vector<File>> tables_;
};

// Each adds one unit's part to `map`.
void read_rows(const Unit& unit, const WantedCode& wanted, FileNumbers& files, SourceMap& map);
void read_scopes(const Unit& unit, const WantedCode& wanted, FileNumbers& files, SourceMap& map);

}  // namespace temper::dwarf
