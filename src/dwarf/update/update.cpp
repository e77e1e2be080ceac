// Debugging entries refer to each other by offset, from places that only a reader of every
// attribute and extension could find. So no old byte moves: each unit with copied code gets a new
// unit at the end of the sections, and the few old values that have to change keep their size.

#include "dwarf/update/update.h"

#include <algorithm>

#include "dwarf/update/undo.h"
#include "dwarf/update/unit_update.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::dwarf {
namespace {

using support::Bytes;

constexpr size_t kParts = kPartNames.size();
constexpr size_t index(Part part) { return static_cast<size_t>(part); }

std::vector<support::AddressRange> described_code(const UnitList& list) {
  std::vector<support::AddressRange> ranges;
  for (const std::unique_ptr<Unit>& unit : list.units) {
    if (unit->describes_code()) unit->read_ranges(unit->root(), ranges);
  }
  std::ranges::sort(ranges, {}, &support::AddressRange::begin);
  std::vector<support::AddressRange> joined;
  for (const support::AddressRange range : ranges) {
    if (joined.empty() || joined.back().end < range.begin) joined.push_back(range);
    joined.back().end = std::max(joined.back().end, range.end);
  }
  return joined;
}

class Updater {
 public:
  Updater(const elf::Binary& binary, const elf::Binary& holder)
      : binary_(binary), holder_(holder), file_(holder.path(), holder.file()) {
    for (const std::string_view name : kPartNames) sections_.emplace_back(holder, name);
    const Sections& read = file_.sections();
    old_ = {read.info, read.abbrev, read.line, read.ranges, read.rnglists, {}, {}, {}, read.addr};
    constexpr std::array kUnread{Part::Loc, Part::Loclists, Part::Aranges};
    support::parallel_for(kUnread.size(), [&](size_t i) {
      old_[index(kUnread[i])] = sections_[index(kUnread[i])].read();
    });
  }

  std::vector<SectionContents> run(MovesOf moves_of) {
    UnitList list;
    list.read(file_, file_.sections());
    const Moves moves = moves_of(described_code(list));
    SplitUnits split(binary_.path());
    const UpdateInput input{moves, lowest_code_address(holder_), old_[index(Part::Loc)],
                            old_[index(Part::Loclists)], may_refer_to_old_units()};
    appendixes_ = support::parallel_map(
        list.units.size(), [&](size_t i) { return update_unit(*list.units[i], split, input); });
    link();
    auto changed = support::parallel_map(kParts, [&](size_t part) { return join(part); });
    std::erase_if(changed, [](const SectionContents& each) { return each.name.empty(); });
    if (changed.empty()) return changed;
    changed.push_back({std::string(kUndoNoteSection)});
    for (support::Writer& note : undo_notes_) changed.back().append(note.release());

    // A debugger that finds an index looks in no unit that is missing from it.
    const DebugSection names(holder_, "names");
    if (names.exists()) changed.push_back({names.name()});
    if (holder_.find_section(".gdb_index") != nullptr) changed.push_back({".gdb_index"});
    return changed;
  }

 private:
  // gdb 13 crashes on references between units in a file that has .debug_types. After dwz, a file
  // has such references anyway.
  bool may_refer_to_old_units() const {
    return !DebugSection(holder_, "types").exists() ||
           holder_.find_section(".gnu_debugaltlink") != nullptr;
  }

  // Makes each appendix's offsets count from the start of their sections.
  void link() {
    std::array<uint64_t, kParts> bases{};
    std::ranges::transform(old_, bases.begin(), &Bytes::size);
    for (Appendix& appendix : appendixes_) {
      for (const Appendix::Link& link : appendix.links) {
        support::Writer& holder = appendix[link.holder];
        support::Reader in = file_.reader(holder.view()).seek(link.position);
        const uint64_t offset = bases[index(link.target)] + read_offset(in, link.size);
        if (link.size == 4 && offset > UINT32_MAX) fail_too_large();
        patch_offset(holder, link.position, offset, link.size);
      }
      if (const auto& lines = appendix.corrected_lines) {
        const auto edit =
            Edit::of({.bytes = lines->field}, bases[index(Part::Line)] + lines->offset);
        if (!edit) fail_too_large();
        edits_.push_back(*edit);
      }
      std::ranges::move(appendix.edits, std::back_inserter(edits_));
      for (size_t part = 0; part < kParts; ++part) bases[part] += appendix.parts[part].size();
    }
    std::ranges::stable_sort(edits_, std::less(), [](const Edit& edit) { return edit.old.data(); });
  }

  [[noreturn]] void fail_too_large() const {
    support::fail(
        "{}: a debug section would grow past 4 GiB; compile with -gdwarf64 or -gsplit-dwarf",
        holder_.path());
  }

  // Has no name if the section stays as it is.
  SectionContents join(size_t part) {
    // Debuggers do without this table, but trust it to be whole if it is there.
    if (part == index(Part::Aranges) && !sections_[part].exists()) return {};
    SectionContents contents;
    Bytes rest = old_[part];
    std::vector<Bytes> edited;
    // Edits that are in no section here are for .dwo files, which stay as they are.
    for (const Edit& edit : edits_) {
      const auto offset =
          reinterpret_cast<uintptr_t>(edit.old.data()) - reinterpret_cast<uintptr_t>(rest.data());
      if (offset >= rest.size()) continue;
      contents.chunks.push_back(rest.first(offset));
      contents.append(edit.bytes);
      edited.push_back(edit.old);
      rest = rest.subspan(offset + edit.old.size());
    }
    contents.chunks.push_back(rest);
    for (Appendix& appendix : appendixes_) {
      if (appendix.parts[part].size() != 0) contents.append(appendix.parts[part].release());
    }
    if (contents.storage.empty()) return {};
    note_update(undo_notes_[part], kPartNames[part], old_[part], edited, contents);
    return sections_[part].store(std::move(contents));
  }

  const elf::Binary& binary_;
  const elf::Binary& holder_;
  DwarfFile file_;
  std::vector<DebugSection> sections_;
  std::array<Bytes, kParts> old_;
  std::vector<Appendix> appendixes_;
  std::vector<Edit> edits_;
  std::array<support::Writer, kParts> undo_notes_;
};

}  // namespace

std::vector<SectionContents> describe_copies(const elf::Binary& binary, const elf::Binary& holder,
                                             MovesOf moves_of) {
  return Updater(binary, holder).run(moves_of);
}

}  // namespace temper::dwarf
