// docs/debugging.md describes the format.

#include "elf/origin_map.h"

#include <algorithm>

#include "support/writer.h"

namespace temper::elf {
namespace {

constexpr uint8_t kVersion = 1;
constexpr uint64_t kStartsPiece = 1;
constexpr uint64_t kMadeUp = 2;
constexpr unsigned kFlagBits = 2;

}  // namespace

std::span<const CopiedRun> OriginMap::runs_in(support::AddressRange code) const {
  const auto first = std::ranges::partition_point(
      runs, [&](const CopiedRun& run) { return run.code.end <= code.begin; });
  return {first, std::find_if(first, runs.end(),
                              [&](const CopiedRun& run) { return run.code.begin >= code.end; })};
}

std::vector<uint8_t> encode_origin_map(const OriginMap& map) {
  support::Writer out;
  out.u8(kVersion);
  out.c_string(map.build_id);
  out.uleb(map.runs.size());
  CopiedRun previous;
  for (const CopiedRun& run : map.runs) {
    out.uleb(run.code.size() << kFlagBits | (run.is_made_up ? kMadeUp : 0) |
             (run.starts_piece ? kStartsPiece : 0));
    if (run.starts_piece) out.uleb(run.code.begin - previous.code.end);
    out.sleb(static_cast<int64_t>(run.origin - previous.original().end));
    previous = run;
  }
  return out.release();
}

OriginMap decode_origin_map(support::Reader in) {
  if (in.u8() != kVersion) in.fail_damaged("its map to the original has an unknown version");
  OriginMap map{std::string(in.c_string())};
  map.runs.resize(in.checked_count(in.uleb(), 2));
  CopiedRun previous;
  for (CopiedRun& run : map.runs) {
    const uint64_t head = in.uleb();
    run.is_made_up = (head & kMadeUp) != 0;
    run.starts_piece = (head & kStartsPiece) != 0;
    run.code.begin = previous.code.end + (run.starts_piece ? in.uleb() : 0);
    run.code.end = run.code.begin + (head >> kFlagBits);
    run.origin = previous.original().end + static_cast<uint64_t>(in.sleb());
    if (run.code.begin < previous.code.end || run.code.end <= run.code.begin) {
      in.fail_damaged("its map to the original is out of order");
    }
    previous = run;
  }
  return map;
}

std::optional<OriginMap> read_origin_map(const Binary& binary) {
  const Section* section = binary.find_section(kOriginMapSection);
  if (section == nullptr || section->sh_type == SHT_NOBITS) return std::nullopt;
  return decode_origin_map(binary.reader(binary.contents(*section)));
}

}  // namespace temper::elf
