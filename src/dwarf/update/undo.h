#pragma once

// An update appends to sections and overwrites a few values. It leaves a note of both, so that the
// file can be rewritten again without describing copies that are gone.

#include <vector>

#include "dwarf/update/debug_section.h"
#include "support/writer.h"

namespace temper::dwarf {

constexpr std::string_view kUndoNoteSection = ".dwarf.temper";

// `name` is what follows ".debug_", and `edited` are parts of `old`, in order.
void note_update(support::Writer& out, std::string_view name, support::Bytes old,
                 std::span<const support::Bytes> edited, const SectionContents& updated);

// The sections of `file` that describe code in `added`, as they were before. One that did not
// exist has no chunks.
std::vector<SectionContents> undo_updates(const elf::Binary& file, support::AddressRange added);

}  // namespace temper::dwarf
