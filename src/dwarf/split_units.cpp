#include "dwarf/split_units.h"

#include <dwarf.h>

#include <filesystem>
#include <optional>

#include "support/error.h"

namespace temper::dwarf {
namespace {

namespace fs = std::filesystem;
using support::Bytes;

std::unique_ptr<DwarfFile> open_if_present(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return nullptr;
  return std::make_unique<DwarfFile>(path, support::MappedFile::open(path), ".dwo");
}

Bytes Sections::* packaged_section(uint32_t kind, uint16_t version) {
  if (kind == DW_SECT_INFO) return &Sections::info;
  if (kind == DW_SECT_ABBREV) return &Sections::abbrev;
  if (kind == DW_SECT_STR_OFFSETS) return &Sections::str_offsets;
  return kind == DW_SECT_RNGLISTS && version >= 5 ? &Sections::rnglists : nullptr;
}

// The parts of a package's sections that belong to one unit (DWARF 5, section 7.3.5).
std::optional<Sections> sections_in_package(const DwarfFile& package, uint64_t id) {
  support::Reader in = package.reader(package.sections().cu_index);
  const uint16_t version = in.u16();
  const uint64_t columns = in.seek(4).u32();
  const uint64_t rows = in.u32();
  const uint64_t slots = in.checked_count(in.u32(), 12);
  const uint64_t ids = in.offset();
  const uint64_t kinds = ids + slots * 12;

  for (uint64_t probe = 0; probe < slots; ++probe) {
    const uint64_t slot = (id + probe * (id >> 32 | 1)) & (slots - 1);
    const uint64_t row = in.seek(ids + slots * 8 + slot * 4).u32();
    if (row == 0) break;
    if (in.seek(ids + slot * 8).u64() != id) continue;
    Sections sections = package.sections();
    for (uint64_t column = 0; column < columns; ++column) {
      const auto cell = [&](uint64_t at) {
        return in.seek(kinds + (at * columns + column) * 4).u32();
      };
      if (Bytes Sections::* section = packaged_section(cell(0), version)) {
        sections.*section =
            package.reader(sections.*section).seek(cell(row)).bytes(cell(rows + row));
      }
    }
    return sections;
  }
  return std::nullopt;
}

}  // namespace

SplitUnits::SplitUnits(std::string binary_path)
    : binary_path_(std::move(binary_path)), package_(open_if_present(binary_path_ + ".dwp")) {}

std::unique_ptr<SplitUnits::Opened> SplitUnits::open_from_package(const Unit& skeleton) {
  if (!package_) return nullptr;
  const std::optional<Sections> sections = sections_in_package(*package_, skeleton.split_id());
  if (!sections) return nullptr;
  auto opened = std::make_unique<Opened>();
  opened->list.read(*package_, *sections, &skeleton);
  return opened;
}

std::unique_ptr<SplitUnits::Opened> SplitUnits::open_object(const Unit& skeleton) const {
  const fs::path name = skeleton.string(skeleton.root()[Field::SplitFile]);
  const fs::path recorded = skeleton.string(skeleton.root()[Field::Directory]) / name;
  const fs::path folder = fs::path(binary_path_).parent_path();
  auto opened = std::make_unique<Opened>();
  for (const fs::path& path : {recorded, folder / name, folder / name.filename()}) {
    opened->file = open_if_present(path);
    if (!opened->file) continue;
    opened->list.read(*opened->file, opened->file->sections(), &skeleton);
    return opened;
  }
  support::fail(
      "{}: part of its debug information is in {}, which is missing; restore that file, "
      "or put it or {}.dwp beside the binary",
      binary_path_, recorded.string(), fs::path(binary_path_).filename().string());
}

const Unit& SplitUnits::resolve(const Unit& unit) {
  if (!unit.root()[Field::SplitFile]) return unit;
  std::unique_ptr<Opened> fresh = open_from_package(unit);
  if (!fresh) fresh = open_object(unit);

  const std::lock_guard lock(mutex_);
  const UnitList& list = opened_.try_emplace(&unit, std::move(fresh)).first->second->list;
  for (const std::unique_ptr<Unit>& candidate : list.units) {
    if (candidate->split_id() == unit.split_id()) return *candidate;
  }
  support::fail("{}: from another build than {}; build the program again", list.file->path(),
                binary_path_);
}

}  // namespace temper::dwarf
