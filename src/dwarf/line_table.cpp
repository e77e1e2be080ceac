#include <absl/container/flat_hash_set.h>
#include <dwarf.h>

#include "dwarf/line_program.h"
#include "dwarf/unit_map.h"

namespace temper::dwarf {
namespace {

using support::Reader;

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

std::vector<ListedName> read_list(Reader& in, const Unit& unit, const LineTable& header) {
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

// Keeps the rows of the wanted code.
class RowKeeper {
 public:
  RowKeeper(const WantedCode& wanted, std::vector<Row>& rows) : wanted_(wanted), rows_(rows) {}

  // A row's size is known once the next one comes.
  void operator()(const LineRow& row) {
    if (!has_previous_) {
      // Functions that the linker folded together each still have a sequence.
      const bool is_live =
          row.address >= wanted_.lowest_address && starts_.insert(row.address).second;
      next_range_ = is_live ? wanted_.next_range(row.address) : wanted_.ranges.end();
    } else if (next_range_ != wanted_.ranges.end() && row.address >= next_range_->begin) {
      keep_previous(row.address);
    }
    previous_ = row;
    has_previous_ = !row.ends_sequence;
  }

 private:
  void keep_previous(uint64_t end) {
    while (next_range_->end <= previous_.address) {
      if (++next_range_ == wanted_.ranges.end()) return;
    }
    if (end < previous_.address) return;
    const auto size = static_cast<uint32_t>(end - previous_.address);
    if (previous_.address + std::max(size, 1U) <= next_range_->begin) return;
    rows_.push_back(
        {previous_.address,
         size,
         previous_.is_statement,
         {FileId{previous_.file}, previous_.line, previous_.column, previous_.discriminator}});
  }

  const WantedCode& wanted_;
  std::vector<Row>& rows_;
  LineRow previous_;
  bool has_previous_ = false;
  std::vector<support::AddressRange>::const_iterator next_range_;
  absl::flat_hash_set<uint64_t> starts_;
};

}  // namespace

std::vector<FileNumbers::File> FileNumbers::read_files(const Unit& unit) {
  if (!unit.root()[Field::LineTable]) return {};
  const LineTable header = LineTable::of(unit);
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
  const LineTable table = LineTable::of(unit);
  Reader in = unit.file().reader(table.program);
  LineMachine(table, in, RowKeeper(wanted, map.rows)).run();
  unit.file().release(table.program);
  std::pair<FileId, FileId> last{support::kNone<FileId>, FileId{}};
  for (Row& row : map.rows) {
    FileId& file = row.location.file;
    if (file != last.first) last = {file, files.find(unit, support::index_of(file))};
    file = last.second;
  }
}

}  // namespace temper::dwarf
