#include <absl/container/flat_hash_set.h>
#include <dwarf.h>

#include "dwarf/unit_map.h"

namespace temper::dwarf {
namespace {

using support::Bytes;
using support::Reader;

struct LineHeader {
  Encoding encoding;
  uint8_t address_step = 1;
  bool starts_as_statement = true;
  int8_t line_base = 0;
  uint8_t line_range = 0;
  uint8_t first_special = 0;
  Bytes operand_counts;
  Bytes names;  // the lists of directories and files
  Bytes program;
};

LineHeader read_line_header(const Unit& unit) {
  Reader section = unit.file().reader(unit.sections().line);
  const Extent extent = read_extent(section.seek(unit.root()[Field::LineTable].number));
  Reader table = section.take(extent.length);
  LineHeader header{.encoding = {table.u16(), extent.offset_size}};
  if (header.encoding.version >= 5) table.skip(2);
  Reader in = table.take(read_offset(table, extent.offset_size));
  header.address_step = in.u8();
  if (header.encoding.version >= 4) in.skip(1);
  header.starts_as_statement = in.u8() != 0;
  header.line_base = in.read<int8_t>();
  header.line_range = in.u8();
  header.first_special = in.u8();
  if (header.line_range == 0) in.fail_damaged("a line table has a line range of 0");
  header.operand_counts = in.bytes(header.first_special - 1);
  header.names = in.bytes(in.remaining());
  header.program = table.bytes(table.remaining());
  return header;
}

struct ListedName {
  std::string_view name;
  uint64_t directory = 0;
};

// Before DWARF 5, number 0 is not listed.
std::vector<ListedName> read_old_list(Reader& in, bool of_files) {
  std::vector<ListedName> list(1);
  for (std::string_view name = in.c_string(); !name.empty(); name = in.c_string()) {
    list.push_back({name, of_files ? in.uleb() : 0});
    for (int skipped = 0; of_files && skipped < 2; ++skipped) in.uleb();  // time and size
  }
  return list;
}

std::vector<ListedName> read_list(Reader& in, const Unit& unit, const LineHeader& header) {
  std::vector<std::pair<uint64_t, uint16_t>> columns(in.u8());
  for (auto& [content, form] : columns) {
    content = in.uleb();
    form = in.uleb();
  }
  std::vector<ListedName> list(in.checked_count(in.uleb(), 1));
  for (ListedName& listed : list) {
    for (const auto& [content, form] : columns) {
      const Value value = read_value(in, form, header.encoding);
      if (content == DW_LNCT_path) listed.name = unit.string(value, header.names);
      if (content == DW_LNCT_directory_index) listed.directory = value.number;
    }
  }
  return list;
}

void append_path(std::string& path, std::string_view part) {
  while (!path.empty() && part.starts_with("./")) part.remove_prefix(2);
  if (part.empty() || (part == "." && !path.empty())) return;
  if (part.starts_with('/')) path.clear();
  if (!path.empty() && !path.ends_with('/')) path += '/';
  path += part;
}

// Runs a line program, keeping the rows of the wanted code.
class LineMachine {
 public:
  LineMachine(const Unit& unit, const WantedCode& wanted, std::vector<Row>& rows)
      : header_(read_line_header(unit)),
        in_(unit.file().reader(header_.program)),
        wanted_(wanted),
        rows_(rows) {
    for (unsigned step = 0; step < special_.size(); ++step) {
      special_[step] = {step / header_.line_range * header_.address_step,
                        header_.line_base + static_cast<int>(step % header_.line_range)};
    }
    start_sequence();
  }

  // Returns the bytes that it has read.
  Bytes run() {
    while (!in_.at_end()) {
      const uint8_t opcode = in_.u8();
      if (opcode < header_.first_special) {
        run_standard(opcode);
        continue;
      }
      const Step step = special_[opcode - header_.first_special];
      state_.address += step.address;
      state_.location.line += step.line;
      add_row();
    }
    return header_.program;
  }

 private:
  struct Step {
    uint32_t address;
    int32_t line;
  };

  void start_sequence() {
    state_ = {.is_statement = header_.starts_as_statement, .location = {FileId{1}, 1}};
    has_previous_ = false;
  }

  // A row's size is known once the next one comes.
  void add_row() {
    if (!has_previous_) {
      // Functions that the linker folded together each still have a sequence.
      const bool is_live =
          state_.address >= wanted_.lowest_address && starts_.insert(state_.address).second;
      next_range_ = is_live ? wanted_.next_range(state_.address) : wanted_.ranges.end();
    } else if (next_range_ != wanted_.ranges.end() && state_.address >= next_range_->begin) {
      keep_previous();
    }
    previous_ = state_;
    has_previous_ = true;
    state_.location.discriminator = 0;
  }

  void keep_previous() {
    while (next_range_->end <= previous_.address) {
      if (++next_range_ == wanted_.ranges.end()) return;
    }
    if (state_.address < previous_.address) return;
    previous_.size = state_.address - previous_.address;
    if (previous_.address + std::max(previous_.size, 1U) > next_range_->begin) {
      rows_.push_back(previous_);
    }
  }

  // clang-format off
  void run_standard(uint8_t opcode) {
    switch (opcode) {
      case 0: run_extended(in_.take(in_.uleb())); break;
      case DW_LNS_copy: add_row(); break;
      case DW_LNS_advance_pc: state_.address += in_.uleb() * header_.address_step; break;
      case DW_LNS_advance_line: state_.location.line += in_.sleb(); break;
      case DW_LNS_set_file: state_.location.file = static_cast<FileId>(in_.uleb()); break;
      case DW_LNS_set_column: state_.location.column = in_.uleb(); break;
      case DW_LNS_negate_stmt: state_.is_statement = !state_.is_statement; break;
      case DW_LNS_const_add_pc: state_.address += special_[255 - header_.first_special].address; break;
      case DW_LNS_fixed_advance_pc: state_.address += in_.u16(); break;
      default: for (int i = 0; i < header_.operand_counts[opcode - 1]; ++i) in_.uleb();
    }
  }

  void run_extended(Reader in) {
    switch (in.at_end() ? 0 : in.u8()) {
      case DW_LNE_end_sequence: add_row(); start_sequence(); break;
      case DW_LNE_set_address: state_.address = in.u64(); break;
      case DW_LNE_set_discriminator: state_.location.discriminator = in.uleb(); break;
      default: break;
    }
  }
  // clang-format on

  const LineHeader header_;
  Reader in_;
  const WantedCode& wanted_;
  std::vector<Row>& rows_;
  std::array<Step, 256> special_{};
  Row state_;
  Row previous_;
  bool has_previous_ = false;
  std::vector<support::AddressRange>::const_iterator next_range_;
  absl::flat_hash_set<uint64_t> starts_;
};

}  // namespace

std::vector<FileNumbers::File> FileNumbers::read_files(const Unit& unit) {
  if (!unit.root()[Field::LineTable]) return {};
  const LineHeader header = read_line_header(unit);
  Reader in = unit.file().reader(header.names);
  const bool is_old = header.encoding.version < 5;
  const auto directories = is_old ? read_old_list(in, false) : read_list(in, unit, header);
  std::vector<File> files;
  for (const ListedName& file : is_old ? read_old_list(in, true) : read_list(in, unit, header)) {
    const bool is_known = file.directory < directories.size();
    files.push_back({is_known ? directories[file.directory].name : "", file.name});
  }
  return files;
}

FileId FileNumbers::find(const Unit& unit, uint64_t number) {
  const Unit& owner = unit.skeleton();
  const auto [table, is_new] = tables_.try_emplace(&owner);
  if (is_new) table->second = read_files(owner);
  if (number >= table->second.size() || table->second[number].name.empty()) return FileId{};

  File& file = table->second[number];
  if (file.id == support::kNone<FileId>) {
    std::string path(owner.string(owner.root()[Field::Directory]));
    if (file.directory != path) append_path(path, file.directory);
    append_path(path, file.name);
    file.id = map_.files.add(std::move(path));
  }
  return file.id;
}

void read_rows(const Unit& unit, const WantedCode& wanted, FileNumbers& files, SourceMap& map) {
  if (!unit.root()[Field::LineTable]) return;
  unit.file().release(LineMachine(unit, wanted, map.rows).run());
  std::pair<FileId, FileId> last{support::kNone<FileId>, FileId{}};
  for (Row& row : map.rows) {
    FileId& file = row.location.file;
    if (file != last.first) last = {file, files.find(unit, support::index_of(file))};
    file = last.second;
  }
}

}  // namespace temper::dwarf
