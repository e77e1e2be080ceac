#include "dwarf/update/lines.h"

#include <algorithm>

#include "dwarf/line_program.h"

namespace temper::dwarf {
namespace {

using elf::CopiedRun;
using support::AddressRange;
using support::Bytes;
using support::Writer;

// Encodes rows as a line program.
class RowWriter {
 public:
  RowWriter(const LineTable& table, Writer& out) : table_(table), out_(out) {}

  const std::optional<LineRow>& last() const { return last_; }

  void add(const LineRow& row) {
    if (!last_ || row.address < last_->address) {
      extended(DW_LNE_set_address, sizeof row.address);
      out_.u64(row.address);
      // Each sequence names its file: binutils 2.40 starts with the wrong one in DWARF 5.
      if (!last_) last_ = {.file = UINT32_MAX, .is_statement = table_.starts_as_statement};
      last_->address = row.address;
    }
    if (row.ends_sequence) return end_sequence(row.address);
    set_registers(row);
    advance(row.address - last_->address, int64_t{row.line} - last_->line);
    last_ = row;
  }

  void end_sequence(uint64_t address) {
    if (!last_) return;
    standard(DW_LNS_advance_pc, address - last_->address);
    extended(DW_LNE_end_sequence, 0);
    last_.reset();
  }

 private:
  void set_registers(const LineRow& row) {
    if (row.file != last_->file) standard(DW_LNS_set_file, row.file);
    if (row.column != last_->column) standard(DW_LNS_set_column, row.column);
    if (row.is_statement != last_->is_statement) out_.u8(DW_LNS_negate_stmt);
    if (row.ends_prologue) out_.u8(DW_LNS_set_prologue_end);
    if (row.starts_epilogue) out_.u8(DW_LNS_set_epilogue_begin);
    if (row.discriminator != 0) {
      extended(DW_LNE_set_discriminator, (std::bit_width(row.discriminator) + 6) / 7);
      out_.uleb(row.discriminator);
    }
  }

  std::optional<uint8_t> special_opcode(uint64_t distance, int64_t lines) const {
    const auto line_part = static_cast<uint64_t>(lines - table_.line_base);
    if (line_part >= table_.line_range || distance > UINT8_MAX) return std::nullopt;
    const uint64_t opcode = table_.first_special + line_part + distance * table_.line_range;
    return opcode <= UINT8_MAX ? std::optional<uint8_t>(opcode) : std::nullopt;
  }

  void advance(uint64_t distance, int64_t lines) {
    if (lines != 0 && !special_opcode(0, lines)) {
      out_.u8(DW_LNS_advance_line);
      out_.sleb(std::exchange(lines, 0));
    }
    if (!special_opcode(distance, lines)) standard(DW_LNS_advance_pc, std::exchange(distance, 0));
    out_.u8(special_opcode(distance, lines).value_or(DW_LNS_copy));
  }

  void standard(uint8_t opcode, uint64_t operand) {
    out_.u8(opcode);
    out_.uleb(operand);
  }

  void extended(uint8_t opcode, unsigned operand_size) {
    out_.u8(0);
    out_.uleb(1 + operand_size);
    out_.u8(opcode);
  }

  const LineTable& table_;
  Writer& out_;
  std::optional<LineRow> last_;  // none between sequences
};

struct Sequence {
  Bytes program;
  AddressRange code;
  std::vector<LineRow> rows;  // with the one that ends it; none unless a rewrite concerns it
};

std::vector<Sequence> read_sequences(const Unit& unit, const LineTable& table,
                                     const UpdateInput& input) {
  std::vector<Sequence> sequences;
  std::vector<LineRow> rows;
  support::Reader in = unit.file().reader(table.program);
  size_t start = 0;
  LineMachine(table, in, [&](const LineRow& row) {
    rows.push_back(row);
    if (!row.ends_sequence) return;
    const AddressRange code{rows.front().address, row.address};
    sequences.push_back({table.program.subspan(start, in.offset() - start), code});
    start = in.offset();
    const bool is_live =
        code.begin >= input.lowest_address && std::ranges::is_sorted(rows, {}, &LineRow::address);
    if (is_live && (input.moves.all.start_of(code) || input.moves.all.has_patch_in(code))) {
      sequences.back().rows = rows;
    }
    rows.clear();
  }).run();
  return sequences;
}

bool points_into_patch(const Sequence& sequence, const CodeMoves& moves) {
  return std::ranges::any_of(sequence.rows, [&](const LineRow& row) {
    return !row.ends_sequence && moves.patch_around(row.address);
  });
}

// The last row inside a patch moves to its end, to cover the bytes up to the next row.
void write_corrected(const Sequence& sequence, const CodeMoves& moves, RowWriter& out) {
  for (size_t i = 0; i < sequence.rows.size(); ++i) {
    LineRow row = sequence.rows[i];
    if (const auto patch = row.ends_sequence ? std::nullopt : moves.patch_around(row.address)) {
      if (sequence.rows[i + 1].address <= patch->end) continue;
      row.address = patch->end;
    }
    if (!row.ends_sequence || out.last()) out.add(row);
  }
}

bool same_place(const LineRow& a, const LineRow& b) {
  return std::tie(a.file, a.line, a.column, a.discriminator) ==
         std::tie(b.file, b.line, b.column, b.discriminator);
}

// Gives a run the rows of its original. Where it starts in the middle of a row, that row is
// repeated, but as no statement: a debugger would otherwise stop there too.
void write_run(const CopiedRun& run, bool is_principal, std::span<const LineRow> rows,
               RowWriter& out) {
  const AddressRange original = run.original();
  auto row = is_principal || run.starts_piece
                 ? std::ranges::lower_bound(rows, original.begin, {}, &LineRow::address)
                 : std::ranges::upper_bound(rows, original.begin, {}, &LineRow::address);
  if (row->address != original.begin) {
    const LineRow& cover = row[-1];
    if (!out.last() || !same_place(*out.last(), cover)) {
      out.add(
          {run.code.begin, cover.file, cover.line, cover.column, cover.discriminator, !out.last()});
    }
  }
  for (; row->address < original.end && !row->ends_sequence; ++row) {
    LineRow moved = *row;
    moved.address += run.code.begin - original.begin;
    out.add(moved);
  }
}

void write_copies(std::span<const CopiedRun* const> runs, const std::vector<Sequence>& sequences,
                  const CodeMoves& moves, RowWriter& out) {
  std::vector<const Sequence*> live;
  for (const Sequence& sequence : sequences) {
    if (!sequence.rows.empty()) live.push_back(&sequence);
  }
  const auto start = [](const Sequence* sequence) { return sequence->code.begin; };
  std::ranges::stable_sort(live, {}, start);
  // Of functions that the linker folded together, the first stands for all.
  live.erase(std::ranges::unique(live, {}, start).begin(), live.end());

  uint64_t end = 0;
  for (const CopiedRun* run : runs) {
    const auto after = std::ranges::upper_bound(live, run->origin, {}, start);
    if (after == live.begin() || !after[-1]->code.contains(run->origin)) continue;
    if (run->starts_piece || run->code.begin != end) out.end_sequence(end);
    write_run(*run, moves.is_principal(*run), after[-1]->rows, out);
    end = run->code.end;
  }
  out.end_sequence(end);
}

template <class WriteProgram>
uint64_t append_table(const LineTable& table, Writer& out, const WriteProgram& write_program) {
  const uint64_t offset = out.size();
  const size_t start = begin_extent(out, table.encoding.offset_size);
  out.bytes(table.header);
  RowWriter rows(table, out);
  write_program(rows);
  end_extent(out, start, table.encoding.offset_size);
  return offset;
}

}  // namespace

NewLineTables append_line_tables(const Unit& unit, std::span<const CopiedRun* const> runs,
                                 const UpdateInput& input, Appendix& appendix) {
  const LineTable table = LineTable::of(unit);
  const std::vector<Sequence> sequences = read_sequences(unit, table, input);
  Writer& out = appendix[Part::Line];
  NewLineTables tables{append_table(
      table, out, [&](RowWriter& rows) { write_copies(runs, sequences, input.moves.all, rows); })};

  const auto is_wrong = [&](const Sequence& each) {
    return points_into_patch(each, input.moves.all);
  };
  if (std::ranges::any_of(sequences, is_wrong)) {
    tables.corrected = append_table(table, out, [&](RowWriter& rows) {
      for (const Sequence& sequence : sequences) {
        is_wrong(sequence) ? write_corrected(sequence, input.moves.all, rows)
                           : out.bytes(sequence.program);
      }
    });
  }
  unit.file().release(table.program);
  return tables;
}

}  // namespace temper::dwarf
