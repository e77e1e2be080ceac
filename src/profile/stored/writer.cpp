#include <zlib.h>
#include <zstd.h>

#include <utility>

#include "profile/stored/format.h"
#include "support/error.h"
#include "support/writer.h"

namespace temper::profile {
namespace {

using support::Writer;

void write_text(Writer& out, std::string_view text) {
  out.uleb(text.size());
  out.bytes(support::as_bytes(text));
}

// A field with nothing in it is left out.
void write_field(Writer& out, Tag tag, absl::FunctionRef<void(Writer&)> fill) {
  Writer content;
  fill(content);
  if (content.size() == 0) return;
  out.uleb(static_cast<uint64_t>(tag));
  write_text(out, support::as_text(content.view()));
}

// Each row starts with how far its address is past that of the row before.
template <class Entry>
void write_rows(Writer& out, Tag tag, const std::vector<Entry>& rows, uint64_t Entry::* address,
                const auto& write_rest) {
  write_field(out, tag, [&](Writer& field) {
    uint64_t previous = 0;
    for (const Entry& row : rows) {
      field.uleb(row.*address - std::exchange(previous, row.*address));
      write_rest(field, row);
    }
  });
}

void write_counts(Writer& out, const BinaryCounts& counts) {
  write_rows(out, Tag::Branches, counts.branches, &BranchCount::from,
             [](Writer& row, const BranchCount& each) {
               row.sleb(each.to - each.from);
               row.uleb(each.count);
               row.uleb(each.mispredicts);
             });
  write_rows(out, Tag::Ranges, counts.ranges, &RangeCount::first,
             [](Writer& row, const RangeCount& each) {
               row.uleb(each.last - each.first);
               row.uleb(each.count);
             });
  write_rows(out, Tag::Samples, counts.samples, &SampleCount::address,
             [](Writer& row, const SampleCount& each) {
               row.uleb(each.count);
               row.uleb(each.period);
             });
  write_rows(out, Tag::Partial, counts.partial, &support::AddressRange::begin,
             [](Writer& row, const support::AddressRange& each) { row.uleb(each.size()); });
  write_rows(out, Tag::LooseEnds, counts.loose_ends, &SampleCount::address,
             [](Writer& row, const SampleCount& each) { row.uleb(each.count); });
  uint64_t time = 0;
  write_rows(out, Tag::FirstRuns, counts.first_runs, &FirstRun::address,
             [&](Writer& row, const FirstRun& each) {
               row.sleb(each.time - std::exchange(time, each.time));
             });
  write_rows(out, Tag::Simulated, counts.simulated, &PredictionCount::address,
             [](Writer& row, const PredictionCount& each) {
               row.uleb(each.executed);
               row.uleb(each.mispredicts);
             });
}

void write_function(Writer& out, const FunctionShape& function) {
  out.uleb(function.offset);
  out.uleb(function.size);
  write_text(out, function.name);
  write_text(out, function.file);
  out.uleb(function.blocks.size());
  uint64_t end = function.offset;
  int64_t index = 0;
  for (const BlockShape& block : function.blocks) {
    out.sleb(block.offset - std::exchange(end, block.offset + block.size));
    out.uleb(block.size);
    out.u32(block.exact_hash);
    out.u32(block.loose_hash);
    out.uleb(block.names_hash);
    out.u8(block.condition);
    out.uleb(block.successors.size());
    for (const uint32_t successor : block.successors) out.sleb(successor - index);
    ++index;
  }
}

void write_tracks_and_functions(Writer& out, const auto& holder) {
  for (const auto& entry : holder.tracks) {
    write_field(out, Tag::Track, [&](Writer& field) {
      const auto& [event, track] = entry;
      write_text(field, event);
      field.uleb(track.samples);
      field.uleb(track.broken_ranges);
      field.uleb(track.counts.has_mispredict_flags ? 1 : 0);
      write_counts(field, track.counts);
    });
  }
  for (const FunctionShape& function : holder.functions) {
    write_field(out, Tag::Function, [&](Writer& field) { write_function(field, function); });
  }
}

void write_tally(Writer& out, const Tally& tally) {
  out.uleb(tally.fates().size());
  for (const Fate fate : tally.fates()) {
    out.uleb(static_cast<uint64_t>(fate));
    out.uleb(tally[fate]);
  }
}

void write_events(Writer& out, const std::map<std::string, Accounting>& events) {
  for (const auto& event : events) {
    write_field(out, Tag::Event, [&](Writer& field) {
      write_text(field, event.first);
      write_tally(field, event.second.samples);
      write_tally(field, event.second.branches);
    });
  }
}

void write_module(Writer& out, const ModuleKey& key, const Module& module) {
  out.uleb(static_cast<uint64_t>(key.kind));
  write_text(out, key.build_id);
  for (const std::string& path : module.paths) {
    write_field(out, Tag::Path, [&](Writer& field) { write_text(field, path); });
  }
  if (!module.anchor.empty()) {
    write_field(out, Tag::Anchor, [&](Writer& field) { write_text(field, module.anchor); });
  }
  if (module.load_bias != UINT64_MAX) {
    write_field(out, Tag::LoadBias, [&](Writer& field) { field.uleb(module.load_bias); });
  }
  write_tracks_and_functions(out, module);
  if (!module.origin) return;
  write_field(out, Tag::Origin, [&](Writer& field) {
    write_text(field, module.origin->identity);
    write_events(field, module.origin->events);
    write_tracks_and_functions(field, *module.origin);
  });
}

Writer write_body(const Profile& profile) {
  Writer out;
  write_events(out, profile.events);
  write_field(out, Tag::LostSamples, [&](Writer& field) { field.uleb(profile.lost_samples); });
  for (const auto& module : profile.modules) {
    write_field(out, Tag::Module,
                [&](Writer& field) { write_module(field, module.first, module.second); });
  }
  return out;
}

}  // namespace

std::vector<uint8_t> write_stored(const Profile& profile) {
  const Writer body = write_body(profile);
  std::vector<uint8_t> packed(ZSTD_compressBound(body.size()));
  const size_t size = ZSTD_compress(packed.data(), packed.size(), body.view().data(), body.size(),
                                    ZSTD_CLEVEL_DEFAULT);
  if (body.size() > kLargestStoredBody || ZSTD_isError(size) != 0) {
    support::fail("the profile is too large to store (the limit is 4 GiB); merge fewer binaries");
  }
  Writer file;
  file.bytes(support::as_bytes(kStoredMagic));
  file.u32(kStoredVersion);
  file.u64(body.size());
  file.bytes({packed.data(), size});
  file.u32(crc32_z(0, file.view().data(), file.size()));
  return file.release();
}

}  // namespace temper::profile
