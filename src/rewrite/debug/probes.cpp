#include "rewrite/debug/probes.h"

#include "rewrite/identity.h"

namespace temper::rewrite {

dwarf::SectionContents extend_probes(const elf::Binary& file, const elf::Section& section,
                                     const dwarf::CodeMoves& moves) {
  constexpr uint32_t kProbeNoteType = 3;
  support::Writer out;
  for (const elf::Note& note : file.notes(section)) {
    // The address of the probe's nop comes first. Its semaphore and arguments hold for a copy too.
    const uint64_t address = note.type == kProbeNoteType ? file.reader(note.data).u64() : 0;
    const support::AddressRange nop{address, address + 1};
    // Under a patch, it would fire on the way to the copy as well as there.
    if (!moves.has_patch_in(nop)) write_note(out, note);
    for (const elf::CopiedRun* run : moves.runs_from({&nop, 1})) {
      if (run->is_made_up) continue;
      std::vector<uint8_t> moved(note.data.begin(), note.data.end());
      support::store(moved.data(), run->code.begin + (address - run->origin));
      write_note(out, {note.owner, note.type, moved});
    }
  }
  dwarf::SectionContents contents{std::string(section.name)};
  contents.append(out.release());
  return contents;
}

}  // namespace temper::rewrite
