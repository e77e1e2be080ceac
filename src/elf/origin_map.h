#pragma once

// A rewritten binary says where each byte of its copied code came from, so that what is learnt
// about it also serves the original.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "elf/binary.h"

namespace temper::elf {

// It is loaded, though never read at run time, so that no kind of strip removes it.
constexpr std::string_view kOriginMapSection = ".origins.temper";

// A stretch of copied code that stands, byte for byte, for the original's from `origin` on.
struct CopiedRun {
  support::AddressRange code;
  uint64_t origin = 0;
  // Then all of it stands for the one instruction at `origin`, which it precedes or replaces.
  bool is_made_up = false;
  // A piece is a contiguous part of one function's copy.
  bool starts_piece = false;

  support::AddressRange original() const {
    return {origin, origin + (is_made_up ? 1 : code.size())};
  }
  uint64_t origin_of(uint64_t address) const {
    return is_made_up ? origin : origin + (address - code.begin);
  }
  bool operator==(const CopiedRun&) const = default;
};

struct OriginMap {
  std::string build_id;         // the original's, in hex; empty if it has none
  std::vector<CopiedRun> runs;  // in address order, without overlaps

  // The runs that hold any of `code`.
  std::span<const CopiedRun> runs_in(support::AddressRange code) const;
};

std::vector<uint8_t> encode_origin_map(const OriginMap& map);
OriginMap decode_origin_map(support::Reader in);
// Nothing unless temper wrote the binary.
std::optional<OriginMap> read_origin_map(const Binary& binary);

}  // namespace temper::elf
