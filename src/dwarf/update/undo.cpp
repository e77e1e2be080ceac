#include "dwarf/update/undo.h"

#include "support/error.h"

namespace temper::dwarf {
namespace {

using support::Bytes;

// Makes the chunks outlive `section`, which holds the expanded bytes.
SectionContents keep(std::shared_ptr<DebugSection> section, std::vector<Bytes> chunks) {
  SectionContents contents = section->store({.chunks = std::move(chunks)});
  contents.storage.push_back(std::move(section));
  return contents;
}

void undo_noted_update(const elf::Binary& file, support::Reader& note,
                       std::vector<SectionContents>& restored) {
  auto section = std::make_shared<DebugSection>(file, note.c_string());
  const uint64_t old_size = note.uleb();
  const uint64_t new_size = note.uleb();
  support::Reader edits = note.take(note.uleb());
  if (!section->exists()) return;
  if (section->read().size() != new_size) {
    support::fail(
        "{}: its debug information was edited after temper rewrote it; use the original, or strip "
        "this one",
        file.path());
  }
  if (old_size == 0) return restored.push_back({section->name()});
  support::Reader now = file.reader(section->read()).take(old_size);
  std::vector<Bytes> chunks;
  while (!edits.at_end()) {
    chunks.push_back(now.bytes(edits.uleb()));
    chunks.push_back(edits.bytes(edits.uleb()));
    now.skip(chunks.back().size());
  }
  chunks.push_back(now.bytes(now.remaining()));
  restored.push_back(keep(std::move(section), std::move(chunks)));
}

// The entries for copies come last.
Bytes old_frames(support::Reader in, support::AddressRange added) {
  size_t end = 0;
  for (; !in.at_end(); end = in.offset()) {
    const uint32_t length = in.u32();
    const bool is_64_bit = length == UINT32_MAX;
    support::Reader entry = in.take(is_64_bit ? in.u64() : length);
    if (entry.at_end()) continue;
    const bool is_common = is_64_bit ? entry.u64() == UINT64_MAX : entry.u32() == UINT32_MAX;
    if (!is_common && added.contains(entry.u64())) break;
  }
  return in.seek(0).bytes(end);
}

}  // namespace

void note_update(support::Writer& out, std::string_view name, Bytes old,
                 std::span<const Bytes> edited, const SectionContents& updated) {
  support::Writer edits;
  const uint8_t* end = old.data();
  for (const Bytes part : edited) {
    edits.uleb(part.data() - end);
    edits.uleb(part.size());
    edits.bytes(part);
    end = part.data() + part.size();
  }
  uint64_t size = 0;
  for (const Bytes chunk : updated.chunks) size += chunk.size();
  out.c_string(name);
  out.uleb(old.size());
  out.uleb(size);
  out.uleb(edits.size());
  out.bytes(edits.view());
}

std::vector<SectionContents> undo_updates(const elf::Binary& file, support::AddressRange added) {
  std::vector<SectionContents> restored;
  if (const elf::Section* section = file.find_section(kUndoNoteSection)) {
    support::Reader note = file.reader(file.contents(*section));
    while (!note.at_end()) undo_noted_update(file, note, restored);
  }
  if (auto frames = std::make_shared<DebugSection>(file, "frame"); frames->exists()) {
    const Bytes old = old_frames(file.reader(frames->read()), added);
    restored.push_back(keep(std::move(frames), {old}));
  }
  return restored;
}

}  // namespace temper::dwarf
