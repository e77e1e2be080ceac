#include "rewrite/debug/descriptions.h"

#include <absl/container/flat_hash_set.h>

#include <map>

#include "dwarf/update/update.h"
#include "elf/debug_file.h"
#include "isa/x86/encode.h"
#include "rewrite/debug/debug_frame.h"
#include "rewrite/debug/probes.h"

namespace temper::rewrite {
namespace {

using Pieces = std::vector<const CopiedCode*>;

Pieces all_pieces(const Additions& additions) {
  Pieces pieces;
  for (const CopiedCode& piece : additions.copies) pieces.push_back(&piece);
  return pieces;
}

std::vector<elf::CopiedRun> list_runs(Pieces pieces) {
  size_t count = 0;
  for (const CopiedCode* piece : pieces) count += piece->origins.size();
  std::ranges::stable_sort(pieces, {}, [](const CopiedCode* piece) { return piece->code.begin; });

  std::vector<elf::CopiedRun> runs;
  runs.reserve(count);
  for (const CopiedCode* piece : pieces) {
    const std::vector<Origin>& origins = piece->origins;
    for (size_t i = 0; i < origins.size(); ++i) {
      const uint64_t begin = piece->code.begin + origins[i].offset;
      const uint64_t end =
          i + 1 < origins.size() ? piece->code.begin + origins[i + 1].offset : piece->code.end;
      if (begin == end) continue;
      runs.push_back(
          {{begin, end}, piece->function + origins[i].distance, origins[i].is_made_up, i == 0});
    }
  }
  return runs;
}

std::vector<support::AddressRange> entry_jumps(const Additions& additions) {
  std::vector<support::AddressRange> jumps;
  for (const Patch& patch : additions.patches) {
    if (patch.bytes.size() != isa::x86::kJumpSize || patch.bytes[0] == isa::x86::kTrapByte)
      continue;
    jumps.push_back({patch.address, patch.address + patch.bytes.size()});
  }
  return jumps;
}

dwarf::CodeMoves moves_of(const Pieces& pieces, std::vector<support::AddressRange> patches = {}) {
  absl::flat_hash_map<uint64_t, uint64_t> entries;
  for (const CopiedCode* piece : pieces) {
    if (piece->is_entry) entries.emplace(piece->function, piece->code.begin + piece->direct_entry);
  }
  return {list_runs(pieces), std::move(entries), std::move(patches)};
}

}  // namespace

Descriptions::Descriptions(const elf::Binary& binary, const Additions& additions)
    : binary_(binary),
      additions_(additions),
      origins_{binary.build_id(), list_runs(all_pieces(additions))} {}

// Often only a few of a binary's objects were built with debug information.
dwarf::Moves Descriptions::moves_within(std::span<const support::AddressRange> code) const {
  const auto is_within = [&](uint64_t address, uint64_t size) {
    const auto next = std::ranges::upper_bound(code, address, {}, &support::AddressRange::end);
    return next != code.end() && next->begin < address + size;
  };
  absl::flat_hash_set<uint64_t> functions;
  for (const CopiedCode& piece : additions_.copies) {
    const int32_t distance = piece.origins.empty() ? 0 : piece.origins.front().distance;
    if (is_within(piece.function + distance, piece.code.size())) functions.insert(piece.function);
  }
  Pieces all = all_pieces(additions_);
  std::erase_if(all, [&](const CopiedCode* piece) { return !functions.contains(piece->function); });
  dwarf::Moves moves{moves_of(all, entry_jumps(additions_))};

  std::map<uint32_t, Pieces> by_call;
  for (const CopiedCode* piece : all) by_call[piece->inlined_call].push_back(piece);
  for (const auto& [call, pieces] : by_call) {
    if (call != 0) {
      moves.of_inlined_calls[pieces.front()->function].push_back(moves_of(pieces));
    } else if (by_call.size() > 1) {
      moves.of_own_copies = moves_of(pieces);
    }
  }
  return moves;
}

void Descriptions::add_to(const elf::Binary& file, SectionTable& sections) {
  if (elf::has_dwarf(file)) {
    const auto moves = [&](auto code) { return moves_within(code); };
    for (dwarf::SectionContents& contents : dwarf::describe_copies(binary_, file, moves)) {
      sections.set_contents(std::move(contents));
    }
  }
  if (dwarf::DebugSection frames(file, "frame"); frames.exists()) {
    sections.set_contents(extend_debug_frame(file, frames, origins_.runs));
  }
  if (const elf::Section* probes = file.find_section(kProbeSection)) {
    const dwarf::CodeMoves moves = moves_of(all_pieces(additions_), entry_jumps(additions_));
    sections.set_contents(extend_probes(file, *probes, moves), SHT_NOTE);
  }
}

}  // namespace temper::rewrite
