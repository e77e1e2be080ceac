// docs/debugging.md describes the format.

#include "elf/undo_record.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <utility>

#include "support/writer.h"

namespace temper::elf {
namespace {

constexpr uint8_t kVersion = 1;
constexpr uint64_t kPageSize = 4096;

}  // namespace

uint64_t UndoRecord::first_added() const {
  uint64_t end = 0;
  for (const Elf64_Phdr& segment : segments) {
    if (segment.p_type == PT_LOAD) end = std::max(end, segment.p_vaddr + segment.p_memsz);
  }
  return support::align_up(end, kPageSize);
}

std::optional<uint64_t> UndoRecord::function_entered_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(entries, address, {}, &Entry::copy);
  if (after == entries.begin()) return std::nullopt;
  const Entry& entry = after[-1];
  const bool is_entry = address == entry.copy || address == entry.direct_entry;
  return is_entry ? std::optional(entry.function) : std::nullopt;
}

uint32_t checksum_of(const Binary& binary) {
  constexpr size_t kChunk = 1 << 20;
  // A sum, as some tools reorder the headers.
  uint32_t sum = 0;
  for (const Section& section : binary.sections()) {
    if (!section.is_loaded() || section.sh_type == SHT_NOTE) continue;
    uint32_t crc = 0;
    for (support::Bytes rest = binary.contents(section); !rest.empty();) {
      const support::Bytes part = rest.first(std::min(rest.size(), kChunk));
      crc = libdeflate_crc32(crc, part.data(), part.size());
      binary.file().release(part);
      rest = rest.subspan(part.size());
    }
    sum += crc;
  }
  return sum;
}

std::string identity_of(const Binary& binary) {
  return binary.build_id().empty() ? fmt::format("{:08x}", checksum_of(binary)) : binary.build_id();
}

bool is_rewritten(const Binary& binary) {
  const Section* section = binary.find_section(kUndoSection);
  return section != nullptr && section->sh_type != SHT_NOBITS;
}

std::vector<uint8_t> encode_undo_record(const UndoRecord& record) {
  support::Writer out;
  out.u8(kVersion);
  out.c_string(record.identity);
  out.u32(record.checksum);
  out.uleb(record.segments_offset);
  out.uleb(record.segments.size());
  for (const Elf64_Phdr& segment : record.segments) out.write(segment);
  out.uleb(record.probes.size());
  out.bytes(record.probes);
  out.uleb(record.moved.begin);
  out.uleb(record.moved.size());
  out.u64(record.moved_to);
  out.u8(record.adds_symbols ? 1 : 0);

  out.uleb(record.saved.size());
  uint64_t previous = 0;
  for (const UndoRecord::Saved& saved : record.saved) {
    out.uleb(saved.address - std::exchange(previous, saved.address));
    out.uleb(saved.bytes.size());
    out.bytes(saved.bytes);
  }
  out.uleb(record.entries.size());
  previous = 0;
  for (const UndoRecord::Entry& entry : record.entries) {
    out.uleb(entry.function);
    out.uleb(entry.copy - std::exchange(previous, entry.copy));
    out.uleb(entry.direct_entry - entry.copy);
  }
  return out.release();
}

UndoRecord read_undo_record(const Binary& binary) {
  support::Reader in = binary.reader(binary.contents(*binary.find_section(kUndoSection)));
  if (in.u8() != kVersion) in.fail_damaged("its record of the original has an unknown version");
  UndoRecord record{std::string(in.c_string()), in.u32(), in.uleb()};
  record.segments.resize(in.checked_count(in.uleb(), sizeof(Elf64_Phdr)));
  for (Elf64_Phdr& segment : record.segments) segment = in.read<Elf64_Phdr>();
  record.probes = in.bytes(in.uleb());
  record.moved.begin = in.uleb();
  record.moved.end = record.moved.begin + in.uleb();
  record.moved_to = in.u64();
  record.adds_symbols = in.u8() != 0;

  record.saved.resize(in.checked_count(in.uleb(), 2));
  uint64_t address = 0;
  for (UndoRecord::Saved& saved : record.saved) saved = {address += in.uleb(), in.bytes(in.uleb())};
  record.entries.resize(in.checked_count(in.uleb(), 3));
  address = 0;
  for (UndoRecord::Entry& entry : record.entries) {
    entry = {in.uleb(), address += in.uleb(), in.uleb()};
    entry.direct_entry += entry.copy;
  }
  return record;
}

}  // namespace temper::elf
