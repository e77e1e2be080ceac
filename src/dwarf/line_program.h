#pragma once

#include <dwarf.h>

#include <array>

#include "dwarf/unit.h"

namespace temper::dwarf {

// One unit's part of .debug_line.
struct LineTable {
  // The unit has a DW_AT_stmt_list.
  static LineTable of(const Unit& unit);

  Encoding encoding;
  uint8_t address_step = 1;
  bool starts_as_statement = true;
  int8_t line_base = 0;
  uint8_t line_range = 0;
  uint8_t first_special = 0;
  support::Bytes operand_counts;
  support::Bytes names;   // the lists of directories and files
  support::Bytes header;  // all that lies between the length and the program
  support::Bytes program;
};

struct LineRow {
  uint64_t address = 0;
  uint32_t file = 1;
  uint32_t line = 1;
  uint32_t column = 0;
  uint32_t discriminator = 0;
  bool is_statement = false;
  bool ends_prologue = false;
  bool starts_epilogue = false;
  bool ends_sequence = false;
};

// Runs a line program, calling visit(const LineRow&) for each row.
template <class Visit>
class LineMachine {
 public:
  // `in` reads the table's program.
  LineMachine(const LineTable& table, support::Reader& in, Visit visit)
      : table_(table),
        in_(in),
        visit_(std::move(visit)),
        row_{.is_statement = table.starts_as_statement} {
    for (unsigned step = 0; step < special_.size(); ++step) {
      special_[step] = {step / table.line_range * table.address_step,
                        table.line_base + static_cast<int>(step % table.line_range)};
    }
  }

  void run() {
    while (!in_.at_end()) {
      const uint8_t opcode = in_.u8();
      if (opcode < table_.first_special) {
        run_standard(opcode);
        continue;
      }
      const Step step = special_[opcode - table_.first_special];
      row_.address += step.address;
      row_.line += step.line;
      add_row();
    }
  }

 private:
  struct Step {
    uint32_t address;
    int32_t line;
  };

  void add_row() {
    visit_(row_);
    row_.discriminator = 0;
    row_.ends_prologue = row_.starts_epilogue = false;
  }

  void end_sequence() {
    row_.ends_sequence = true;
    visit_(row_);
    row_ = {.is_statement = table_.starts_as_statement};
  }

  // clang-format off
  void run_standard(uint8_t opcode) {
    switch (opcode) {
      case 0: run_extended(in_.take(in_.uleb())); break;
      case DW_LNS_copy: add_row(); break;
      case DW_LNS_advance_pc: row_.address += in_.uleb() * table_.address_step; break;
      case DW_LNS_advance_line: row_.line += in_.sleb(); break;
      case DW_LNS_set_file: row_.file = in_.uleb(); break;
      case DW_LNS_set_column: row_.column = in_.uleb(); break;
      case DW_LNS_negate_stmt: row_.is_statement = !row_.is_statement; break;
      case DW_LNS_const_add_pc: row_.address += special_[255 - table_.first_special].address; break;
      case DW_LNS_fixed_advance_pc: row_.address += in_.u16(); break;
      case DW_LNS_set_prologue_end: row_.ends_prologue = true; break;
      case DW_LNS_set_epilogue_begin: row_.starts_epilogue = true; break;
      default: for (int i = 0; i < table_.operand_counts[opcode - 1]; ++i) in_.uleb();
    }
  }

  void run_extended(support::Reader in) {
    switch (in.at_end() ? 0 : in.u8()) {
      case DW_LNE_end_sequence: end_sequence(); break;
      case DW_LNE_set_address: row_.address = in.u64(); break;
      case DW_LNE_set_discriminator: row_.discriminator = in.uleb(); break;
      default: break;
    }
  }
  // clang-format on

  const LineTable& table_;
  support::Reader& in_;
  Visit visit_;
  LineRow row_;
  std::array<Step, 256> special_{};
};

}  // namespace temper::dwarf
