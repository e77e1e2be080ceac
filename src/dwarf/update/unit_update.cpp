#include "dwarf/update/unit_update.h"

#include <dwarf.h>

#include "dwarf/update/entry_copier.h"
#include "dwarf/update/lines.h"
#include "dwarf/update/patch_guard.h"
#include "support/error.h"

namespace temper::dwarf {
namespace {

using support::AddressRange;

// Walks a unit's entries once, and copies those of each copied function with the namespaces around
// it. A function may be anywhere: GCC puts a lambda's inside the function that defines it.
class FunctionCopier {
 public:
  FunctionCopier(const Unit& unit, const CodeMoves& moves, EntryCopier& copier, UnitWriter& out,
                 std::vector<Edit>& edits)
      : unit_(unit), moves_(moves), copier_(copier), out_(out), edits_(edits) {}

  void run() {
    support::Reader in = unit_.reader_at(unit_.root_offset());
    while (!in.at_end()) step(in);
    while (!levels_.empty()) leave();
  }

 private:
  // An entry whose children are being read.
  struct Level {
    uint64_t offset = 0;
    bool is_namespace = false;
    bool is_written = false;
    bool is_in_copied_function = false;
  };

  void step(support::Reader& in) {
    const uint64_t offset = in.offset();
    if (const uint64_t code = in.uleb()) {
      visit(in, unit_.shape_of(unit_.abbreviations(), code), offset);
    } else if (!levels_.empty()) {
      leave();
    }
  }

  // Copies the function at `offset`, with its children, once for each of `calls`.
  void repeat_function(uint64_t offset, std::span<const CodeMoves> calls) {
    const size_t depth = levels_.size();
    is_repeating_ = true;
    for (const CodeMoves& call : calls) {
      copier_.describe_inlined_call(call);
      support::Reader in = unit_.reader_at(offset);
      do step(in);
      while (levels_.size() > depth && !in.at_end());
      while (levels_.size() > depth) leave();
    }
    copier_.describe_own_copies();
    is_repeating_ = false;
  }

  void visit(support::Reader& in, const Abbreviation& shape, uint64_t offset) {
    const Level parent = levels_.empty() ? Level{} : levels_.back();
    Level level{.offset = offset, .is_in_copied_function = parent.is_in_copied_function};
    if (shape.tag == DW_TAG_subprogram && (shape.has(Field::LowPc) || shape.has(Field::Ranges))) {
      if (support::Reader ahead = in; !is_repeating_) {
        entry_.read(unit_, ahead, shape);
        repeat_function(offset, copier_.inlined_calls(entry_));
      }
      entry_.read(unit_, in, shape);
      level.is_in_copied_function = copier_.has_copied_code(entry_);
      if (level.is_in_copied_function) open_namespaces();
      level.is_written = level.is_in_copied_function && copier_.copy(entry_, offset);
    } else if (parent.is_in_copied_function) {
      entry_.read(unit_, in, shape);
      if (!is_repeating_) keep_out_of_patches(unit_, entry_, moves_, edits_);
      level.is_written = parent.is_written && copier_.copy(entry_, offset);
    } else {
      skip_entry(in, shape, unit_.encoding());
      level.is_namespace = shape.tag == DW_TAG_namespace || shape.tag == DW_TAG_module;
    }
    if (!shape.has_children) return;
    if (level.is_namespace) unopened_.push_back(levels_.size());
    levels_.push_back(level);
  }

  void open_namespaces() {
    for (const size_t depth : std::exchange(unopened_, {})) {
      Level& level = levels_[depth];
      support::Reader in = unit_.reader_at(level.offset);
      StoredEntry entry;
      entry.read(unit_, in, unit_.shape_of(unit_.abbreviations(), in.uleb()));
      level.is_written = copier_.copy(entry, level.offset);
    }
  }

  void leave() {
    if (levels_.back().is_written) out_.end_children();
    levels_.pop_back();
    if (!unopened_.empty() && unopened_.back() == levels_.size()) unopened_.pop_back();
  }

  const Unit& unit_;
  const CodeMoves& moves_;
  EntryCopier& copier_;
  UnitWriter& out_;
  std::vector<Edit>& edits_;
  std::vector<Level> levels_;
  std::vector<size_t> unopened_;  // the depths of namespaces that are yet to be written
  StoredEntry entry_;
  bool is_repeating_ = false;
};

void append_address_table(std::span<const AddressRange> code, uint8_t offset_size,
                          Appendix& appendix) {
  support::Writer& out = appendix[Part::Aranges];
  const size_t start = begin_extent(out, offset_size);
  out.u16(2);  // the version
  appendix.link(Part::Aranges, Part::Info, 0, offset_size);
  out.u8(sizeof(uint64_t));
  out.u8(0);  // no segments
  out.align(sizeof(AddressRange));
  for (const AddressRange range : code) {
    out.u64(range.begin);
    out.u64(range.size());
  }
  out.write(AddressRange{});
  end_extent(out, start, offset_size);
}

// Without its .dwo file, a unit still has lines.
const Unit* find_entries(const Unit& unit, SplitUnits& split) {
  try {
    return &split.resolve(unit);
  } catch (const support::Error&) {
    return &unit;
  }
}

}  // namespace

Appendix update_unit(const Unit& unit, SplitUnits& split, const UpdateInput& input) {
  Appendix appendix;
  if (!unit.describes_code()) return appendix;
  std::vector<AddressRange> ranges;
  unit.read_ranges(unit.root(), ranges);
  std::erase_if(ranges, [&](AddressRange range) { return range.begin < input.lowest_address; });
  const std::vector<AddressRange> code = input.moves.all.translate(ranges);
  if (code.empty()) return appendix;

  std::optional<uint64_t> line_table;
  const StoredEntry root = StoredEntry::root_of(unit);
  if (const StoredAttribute* field = root.find(DW_AT_stmt_list)) {
    const NewLineTables tables =
        append_line_tables(unit, input.moves.all.runs_from(ranges), input, appendix);
    line_table = tables.of_copies;
    if (tables.corrected)
      appendix.corrected_lines = {slot_of(unit, *field).bytes, *tables.corrected};
  }

  const Unit& holder = *find_entries(unit, split);
  UnitWriter out(unit.encoding(), appendix);
  EntryCopier copier(holder, input, out);
  copier.copy_root(code, line_table);
  FunctionCopier(holder, input.moves.all, copier, out, appendix.edits).run();
  out.end_children();
  out.finish();
  append_address_table(code, unit.encoding().offset_size, appendix);
  holder.file().release(holder.bytes());
  return appendix;
}

}  // namespace temper::dwarf
