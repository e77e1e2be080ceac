#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "profile/stored/format.h"
#include "support/error.h"
#include "support/reader.h"

namespace temper::profile {
namespace {

using support::Reader;

std::string read_text(Reader& in) { return std::string(support::as_text(in.bytes(in.uleb()))); }

class BodyReader {
 public:
  explicit BodyReader(const std::string& source) : source_(source) {}

  Profile read_body(Reader in) const {
    Profile profile;
    read_fields(in, [&](Tag tag, Reader field) {
      if (tag == Tag::Event) {
        read_event(field, profile.events);
      } else if (tag == Tag::LostSamples) {
        profile.lost_samples = field.uleb();
      } else if (tag == Tag::Module) {
        read_module(field, profile);
      } else {
        return false;
      }
      return true;
    });
    return profile;
  }

 private:
  [[noreturn]] void fail_too_new() const {
    support::fail("{}: it holds something that this release of temper cannot read; use a newer one",
                  source_);
  }

  // `read` says whether it knew the tag.
  void read_fields(Reader& in, absl::FunctionRef<bool(Tag, Reader)> read) const {
    while (!in.at_end()) {
      const uint64_t tag = in.uleb();
      const Reader field = in.take(in.uleb());
      const bool is_known = tag <= UINT8_MAX && read(static_cast<Tag>(tag), field);
      if (!is_known && tag % 2 == 1) fail_too_new();
    }
  }

  Tally read_tally(Reader& in) const {
    Tally tally;
    for (uint64_t count = in.uleb(); count != 0; --count) {
      const uint64_t fate = in.uleb();
      if (fate >= kFateCount) fail_too_new();
      tally.parts[fate] = in.uleb();
    }
    return tally;
  }

  void read_event(Reader in, std::map<std::string, Accounting>& events) const {
    Accounting& event = events[read_text(in)];
    event.samples = read_tally(in);
    event.branches = read_tally(in);
  }

  bool read_track_or_function(Tag tag, Reader in, auto& holder) const {
    if (tag == Tag::Track) {
      const std::string event = read_text(in);
      holder.tracks[event] = read_track(in, event);
    } else if (tag == Tag::Function) {
      FunctionShape function = read_function(in);
      if (!holder.functions.empty() && function < holder.functions.back()) {
        in.fail_damaged("its functions are out of order");
      }
      holder.functions.push_back(std::move(function));
    }
    return tag == Tag::Track || tag == Tag::Function;
  }

  Origin read_origin(Reader in) const {
    Origin origin{read_text(in)};
    read_fields(in, [&](Tag tag, Reader field) {
      if (tag != Tag::Event) return read_track_or_function(tag, field, origin);
      read_event(field, origin.events);
      return true;
    });
    return origin;
  }

  void read_module(Reader in, Profile& profile) const {
    const uint64_t kind = in.uleb();
    if (kind > static_cast<uint64_t>(ModuleKind::Unmapped)) fail_too_new();
    const std::string build_id = read_text(in);
    Module module;
    read_fields(in, [&](Tag tag, Reader field) {
      if (tag == Tag::Path) {
        module.paths.insert(read_text(field));
      } else if (tag == Tag::Anchor) {
        module.anchor = read_text(field);
      } else if (tag == Tag::LoadBias) {
        module.load_bias = field.uleb();
      } else if (tag == Tag::Origin) {
        module.origin = read_origin(field);
      } else {
        return read_track_or_function(tag, field, module);
      }
      return true;
    });
    if (module.paths.empty()) in.fail_damaged("a binary has no path");

    const ModuleKey key = ModuleKey::of(static_cast<ModuleKind>(kind), build_id, module.path());
    add(profile.modules[key], std::move(module));
  }

  Track read_track(Reader& in, std::string_view event) const {
    Track track{.samples = in.uleb(), .broken_ranges = in.uleb()};
    track.counts.has_mispredict_flags = in.uleb() % 2 == 1;
    read_fields(in, [&](Tag tag, Reader field) { return read_rows(tag, field, track.counts); });
    normalize(track.counts);
    track.counts.evidence = evidence_of(event, track.counts);
    return track;
  }

  static bool read_rows(Tag tag, Reader in, BinaryCounts& counts) {
    uint64_t address = 0;
    uint64_t time = 0;
    const auto for_each_row = [&](const auto& read_rest) {
      while (!in.at_end()) {
        address += in.uleb();
        read_rest();
      }
      return true;
    };
    const auto end_of_span = [&] {
      const uint64_t end = address + in.uleb();
      if (end < address) in.fail_damaged("a range runs backwards");
      return end;
    };
    switch (tag) {
      case Tag::Branches:
        return for_each_row([&] {
          counts.branches.push_back({address, address + in.sleb(), in.uleb(), in.uleb()});
        });
      case Tag::Ranges:
        return for_each_row([&] { counts.ranges.push_back({address, end_of_span(), in.uleb()}); });
      case Tag::Samples:
        return for_each_row([&] { counts.samples.push_back({address, in.uleb(), in.uleb()}); });
      case Tag::Partial:
        return for_each_row([&] { counts.partial.push_back({address, end_of_span()}); });
      case Tag::LooseEnds:
        return for_each_row([&] {
          const uint64_t count = in.uleb();
          counts.loose_ends.push_back({address, count, count});
        });
      case Tag::FirstRuns:
        return for_each_row([&] { counts.first_runs.push_back({address, time += in.sleb()}); });
      case Tag::Simulated:
        return for_each_row([&] { counts.simulated.push_back({address, in.uleb(), in.uleb()}); });
      default:
        return false;
    }
  }

  static FunctionShape read_function(Reader& in) {
    constexpr size_t kSmallestBlock = 13;
    FunctionShape function{in.uleb(), in.uleb(), read_text(in), read_text(in)};
    function.blocks.resize(in.checked_count(in.uleb(), kSmallestBlock));
    uint64_t end = function.offset;
    for (size_t index = 0; index < function.blocks.size(); ++index) {
      BlockShape& block = function.blocks[index];
      block = {end + in.sleb(), static_cast<uint32_t>(in.uleb()), in.u32(),
               in.u32(),        static_cast<uint32_t>(in.uleb()), in.u8()};
      end = block.offset + block.size;
      for (uint64_t count = in.uleb(); count != 0; --count) {
        const uint64_t successor = index + in.sleb();
        if (successor >= function.blocks.size()) in.fail_damaged("an edge leads to no block");
        block.successors.push_back(successor);
      }
    }
    return function;
  }

  const std::string& source_;
};

}  // namespace

Profile read_stored(support::Bytes file, const std::string& source) {
  Reader in(file, source);
  const uint32_t version = in.seek(kStoredMagic.size()).u32();
  if (version > kStoredVersion) {
    support::fail(
        "{}: it is in version {} of the format, and this temper reads up to {}; use a newer one",
        source, version, kStoredVersion);
  }
  const uint64_t size = in.u64();
  const support::Bytes packed = in.bytes(in.remaining() - sizeof(uint32_t));
  if (in.u32() != crc32_z(0, file.data(), file.size() - sizeof(uint32_t))) {
    support::fail("{}: its checksum is wrong, so it is cut off or damaged; copy or merge it again",
                  source);
  }
  if (size > kLargestStoredBody) in.fail_damaged("it claims to hold more than 4 GiB");
  constexpr uint64_t kMostCompression = ZSTD_BLOCKSIZE_MAX / 4;  // a block takes at least 4 bytes
  if (size / kMostCompression > packed.size()) in.fail_damaged("its body does not unpack");
  // Left uninitialised, so that memory follows what really unpacks and not what the file claims.
  const auto body = std::make_unique_for_overwrite<uint8_t[]>(size);  // NOLINT(*-avoid-c-arrays)
  if (ZSTD_decompress(body.get(), size, packed.data(), packed.size()) != size) {
    in.fail_damaged("its body does not unpack");
  }
  return BodyReader(source).read_body({{body.get(), size}, source});
}

}  // namespace temper::profile
