#include "rewrite/original.h"

#include "dwarf/update/undo.h"
#include "elf/original.h"
#include "elf/undo_record.h"

namespace temper::rewrite {

cfg::Program open_original(const elf::Binary& binary, const elf::DebugSearch& search) {
  if (!elf::is_rewritten(binary)) return cfg::Program(binary, elf::find_debug_file(binary, search));
  std::vector<dwarf::SectionContents> restored;
  const auto restore_dwarf = [&](const elf::Binary& file, support::AddressRange added) {
    restored = dwarf::undo_updates(file, added);
    elf::SectionViews views;
    for (const dwarf::SectionContents& section : restored) views[section.name] = section.chunks;
    return views;
  };
  elf::Original original = elf::recover_original(binary, search, restore_dwarf);
  return cfg::Program(std::move(original.binary), std::move(original.debug_file));
}

}  // namespace temper::rewrite
