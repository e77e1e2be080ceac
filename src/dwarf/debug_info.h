#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "dwarf/source_map.h"
#include "elf/debug_file.h"

namespace temper::dwarf {

struct UnitDescription {
  std::string_view name;       // the source file, as the compiler was given it
  std::string_view directory;  // where the compiler ran
  std::string_view producer;   // the compiler, and its flags if it recorded them
  uint16_t language = 0;       // DW_LANG_*
};

// The DWARF of one binary. Opening reads only the first entry of each unit. Every method is safe to
// call from several threads.
class DebugInfo {
 public:
  // `debug_file` is what elf::find_debug_file found. There is no result if neither has DWARF.
  static std::optional<DebugInfo> open(const elf::Binary& binary,
                                       const std::optional<elf::Binary>& debug_file,
                                       const elf::DebugSearch& search = {});
  // The same, but no DWARF is an error that says how to get it.
  static DebugInfo require(const elf::Binary& binary, const std::optional<elf::Binary>& debug_file,
                           const elf::DebugSearch& search = {});
  DebugInfo(DebugInfo&&) noexcept;
  DebugInfo& operator=(DebugInfo&&) noexcept;
  ~DebugInfo();

  // The compilation units, in link order.
  support::IdRange<UnitId> units() const;
  UnitDescription describe(UnitId unit) const;
  // Where several units claim an address, as for an inline function, it is the first one's.
  std::optional<UnitId> unit_containing(uint64_t address) const;

  // Lines and inline stacks for `code`, in any order. Reads the units that hold it, in parallel and
  // anew on each call, so ask for everything at once.
  SourceMap map(std::vector<support::AddressRange> code) const;

 private:
  struct Data;
  explicit DebugInfo(std::unique_ptr<Data> data);
  std::unique_ptr<Data> data_;
};

}  // namespace temper::dwarf
