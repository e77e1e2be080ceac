#pragma once

#include <array>
#include <optional>
#include <vector>

#include "dwarf/address_lists.h"
#include "dwarf/update/code_moves.h"
#include "support/writer.h"

namespace temper::dwarf {

// The sections that an update may add to or edit.
enum class Part : uint8_t { Info, Abbrev, Line, Ranges, Rnglists, Loc, Loclists, Aranges, Addr };
constexpr auto kPartNames = std::to_array<std::string_view>(
    {"info", "abbrev", "line", "ranges", "rnglists", "loc", "loclists", "aranges", "addr"});

// New bytes for a few old ones.
struct Edit {
  support::Bytes old;
  std::vector<uint8_t> bytes;

  // Nothing if the value does not fit.
  static std::optional<Edit> of(const Slot& slot, uint64_t value);
};

// What one unit adds to the end of each section, and changes before that. Units are updated in
// parallel, so offsets into the additions count from this appendix's start until all are joined.
struct Appendix {
  // A field in one part that holds an offset in another.
  struct Link {
    uint64_t position;
    Part holder;
    Part target;
    uint8_t size;
  };
  struct LineTableMove {
    support::Bytes field;  // the old unit's DW_AT_stmt_list
    uint64_t offset;
  };

  support::Writer& operator[](Part part) { return parts[static_cast<size_t>(part)]; }
  // Appends such a field to `holder`.
  void link(Part holder, Part target, uint64_t offset, uint8_t size);

  std::array<support::Writer, kPartNames.size()> parts;
  std::vector<Link> links;
  std::vector<Edit> edits;
  std::optional<LineTableMove> corrected_lines;
};

// What every unit's update reads.
struct UpdateInput {
  const Moves& moves;
  uint64_t lowest_address = 0;  // of code that the linker kept
  support::Bytes loc;
  support::Bytes loclists;
  bool may_refer_to_old_units = true;
};

void write_offset(support::Writer& out, uint64_t value, uint8_t size);
void patch_offset(support::Writer& out, size_t position, uint64_t value, uint8_t size);
// Around a unit or table. The first returns the position that the second takes.
size_t begin_extent(support::Writer& out, uint8_t offset_size);
void end_extent(support::Writer& out, size_t start, uint8_t offset_size);

}  // namespace temper::dwarf
