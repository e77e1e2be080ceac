#include "rewrite/debug/debug_frame.h"

#include <dwarf.h>

#include <algorithm>
#include <map>
#include <utility>

#include "dwarf/update/appendix.h"
#include "unwind/frame_rules.h"

namespace temper::rewrite {
namespace {

using elf::CopiedRun;

// An index of .debug_frame, which has the rules of .eh_frame under simpler headers.
class DebugFrames {
 public:
  struct Entry {
    uint64_t common_offset = 0;
    uint8_t offset_size = 4;
    unwind::Fde fde;
  };

  DebugFrames(const elf::Binary& file, support::Bytes data) {
    const uint64_t lowest_address = dwarf::lowest_code_address(file);
    support::Reader in = file.reader(data);
    while (!in.at_end()) {
      const uint64_t offset = in.offset();
      const auto [length, offset_size] = dwarf::read_extent(in);
      if (length == 0) continue;
      support::Reader body = in.take(length);
      const uint64_t id = dwarf::read_offset(body, offset_size);
      if (id == (offset_size == 8 ? UINT64_MAX : UINT32_MAX)) {
        add_common(offset, body);
        continue;
      }
      Entry entry{id, offset_size};
      entry.fde.code.begin = body.u64();
      entry.fde.code.end = entry.fde.code.begin + body.u64();
      entry.fde.instructions = body.bytes(body.remaining());
      // Linkers leave the entries of discarded code, at or near address 0.
      if (entry.fde.code.begin >= lowest_address) entries_.push_back(entry);
    }
    std::erase_if(entries_, [&](const Entry& entry) {
      return !commons_.contains(entry.common_offset) || entry.fde.code.size() == 0;
    });
    for (Entry& entry : entries_) entry.fde.cie = &commons_[entry.common_offset];
    std::ranges::stable_sort(entries_, {}, start_of);
  }

  const Entry* find(uint64_t address) const {
    const auto after = std::ranges::upper_bound(entries_, address, {}, start_of);
    return after != entries_.begin() && after[-1].fde.code.contains(address) ? &after[-1] : nullptr;
  }

 private:
  static uint64_t start_of(const Entry& entry) { return entry.fde.code.begin; }

  void add_common(uint64_t offset, support::Reader in) {
    const uint8_t version = in.u8();
    if (!in.c_string().empty()) return;  // an augmentation, as a signal frame has
    if (version >= 4) in.skip(2);        // the sizes of addresses and segments
    unwind::Cie cie{.code_alignment = in.uleb(), .data_alignment = in.sleb()};
    version == 1 ? in.u8() : in.uleb();  // the return address column
    cie.instructions = in.bytes(in.remaining());
    if (cie.code_alignment == 1) commons_.emplace(offset, cie);
  }

  std::map<uint64_t, unwind::Cie> commons_;
  std::vector<Entry> entries_;
};

void write_rules(const unwind::FrameRules& rules, support::AddressRange covered,
                 std::span<const CopiedRun> piece, support::Writer& out) {
  unwind::FrameState state = rules.initial;
  uint64_t described = piece.front().code.begin;
  for (const CopiedRun& run : piece) {
    for (uint64_t origin = run.origin; covered.contains(origin) && run.original().contains(origin);
         origin = rules.extent_of_row_at(origin).end) {
      const unwind::FrameState next = rules.state_at(origin);
      if (next == state) continue;
      const uint64_t address = run.code.begin + (origin - run.origin);
      unwind::encode_advance(out, address - std::exchange(described, address));
      rules.encode_change(out, std::exchange(state, next), next);
    }
  }
}

void write_entry(const DebugFrames& frames, std::span<const CopiedRun> piece,
                 support::Writer& out) {
  const DebugFrames::Entry* entry = frames.find(piece.front().origin);
  if (entry == nullptr) return;
  const std::optional<unwind::FrameRules> rules = unwind::read_frame_rules(entry->fde);
  if (!rules) return;
  const size_t start = dwarf::begin_extent(out, entry->offset_size);
  dwarf::write_offset(out, entry->common_offset, entry->offset_size);
  out.u64(piece.front().code.begin);
  out.u64(piece.back().code.end - piece.front().code.begin);
  write_rules(*rules, entry->fde.code, piece, out);
  out.align(sizeof(uint64_t), DW_CFA_nop);
  dwarf::end_extent(out, start, entry->offset_size);
}

}  // namespace

dwarf::SectionContents extend_debug_frame(const elf::Binary& file, dwarf::DebugSection& section,
                                          std::span<const CopiedRun> runs) {
  const DebugFrames frames(file, section.read());
  support::Writer out;
  while (!runs.empty()) {
    const auto next = std::ranges::find(runs.subspan(1), true, &CopiedRun::starts_piece);
    write_entry(frames, {runs.begin(), next}, out);
    runs = {next, runs.end()};
  }
  dwarf::SectionContents contents{.chunks = {section.read()}};
  contents.append(out.release());
  return section.store(std::move(contents));
}

}  // namespace temper::rewrite
