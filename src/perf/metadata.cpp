#include "perf/metadata.h"

#include "perf/records.h"
#include "support/error.h"
#include "support/reader.h"
#include "support/text.h"

namespace temper::perf {
namespace {

using support::Bytes;
using support::Reader;

constexpr uint32_t kSimpleperfRecordEventId = 32774;
constexpr uint64_t kEventUpdateName = 2;
constexpr size_t kSmallestAttribute = PERF_ATTR_SIZE_VER0;
constexpr uint64_t kMostEventBytes = 64 << 20;

void read_build_id(Bytes record, std::vector<BuildId>& into) {
  constexpr size_t kIdAt = 12;
  constexpr size_t kPathAt = 36;
  if (record.size() <= kPathAt) return;
  const uint16_t misc = header_of(record).misc;
  const uint16_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
  if (mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER) return;
  size_t size = kMostBuildIdBytes;
  if ((misc & kMiscBuildIdSize) != 0) size = std::min<size_t>(size, record[kIdAt + size]);
  into.push_back({.path = std::string(padded_text(record.subspan(kPathAt))),
                  .hex = support::to_hex(record.subspan(kIdAt, size)),
                  .is_kernel = mode == PERF_RECORD_MISC_KERNEL});
}

void read_build_ids(Bytes table, std::vector<BuildId>& into) {
  while (table.size() >= sizeof(perf_event_header)) {
    // Some versions leave zeros between the entries. Entries are 4-aligned and have type 0, so
    // stepping through the zeros meets the next header exactly.
    const size_t size = header_of(table).size;
    if (size > table.size()) return;
    read_build_id(table.first(size), into);
    table = table.subspan(std::max<size_t>(size, 4));
  }
}

void read_event_names(Reader in, EventTable& events) {
  const uint32_t count = in.u32();
  const uint32_t attribute_size = in.u32();
  for (uint32_t index = 0; index < count && index < events.all().size(); ++index) {
    in.skip(attribute_size);
    const uint64_t ids = in.u32();
    events.all()[index].set_recorded_name(padded_text(in.bytes(in.u32())));
    in.skip(ids * sizeof(uint64_t));
  }
}

void read_feature(uint64_t feature, Bytes data, Metadata& metadata) {
  try {
    if (feature == kFeatureBuildId) read_build_ids(data, metadata.build_ids);
    if (feature == kFeatureEventDescription) read_event_names({data, ""}, metadata.events);
  } catch (const support::Error&) {  // NOLINT(bugprone-empty-catch): the samples still count
  }
}

std::vector<uint8_t> section_of(ByteStream& in, FileSection section) {
  std::vector<uint8_t> bytes;
  if (section.size <= kMostEventBytes) bytes = in.peek(section.offset, section.size);
  if (bytes.size() != section.size) {
    support::fail("{}: its list of events is {}", in.name(),
                  in.size() ? "cut off or damaged; record it again"
                            : "cut off or out of a pipe's reach; give the file by its name");
  }
  return bytes;
}

}  // namespace

bool has_feature(const FileHeader& header, unsigned feature) {
  return (header.features[feature / 64] >> feature % 64 & 1) != 0;
}

FileHeader Metadata::read_header(ByteStream& in) {
  FileHeader header;
  std::vector<uint8_t> bytes = in.peek(0, kPipeHeaderSize);
  if (!support::as_text(bytes).starts_with(kMagic)) {
    support::fail(
        "{}: big-endian and version 1 recordings are not supported; record it again "
        "with a newer perf on a little-endian machine",
        in.name());
  }
  header.size = Reader(bytes, in.name()).seek(kMagic.size()).u64();
  if (header.size == kPipeHeaderSize) {
    in.skip(kPipeHeaderSize);
    return header;
  }
  bytes = in.peek(0, sizeof header);
  Reader reader(bytes, in.name());
  header = reader.read<FileHeader>();
  if (header.attr_size < kSmallestAttribute + sizeof(FileSection)) {
    reader.fail_damaged("its events have an impossible size");
  }
  const std::vector<uint8_t> attributes = section_of(in, header.attrs);
  uint64_t id_bytes = 0;
  for (Reader list(attributes, in.name()); !list.at_end();) {
    const Bytes attribute = list.bytes(header.attr_size - sizeof(FileSection));
    const std::vector<uint8_t> ids = section_of(in, list.read<FileSection>());
    id_bytes += ids.size();
    if (id_bytes > kMostEventBytes) list.fail_damaged("its events have too many ids");
    events.add(attribute, ids);
  }
  in.skip(header.data.offset);
  return header;
}

bool Metadata::read_features(ByteStream& in, const FileHeader& header) {
  uint64_t entry_at = header.data.offset + header.data.size;
  for (unsigned feature = 0; feature <= kFeatureEventDescription; ++feature) {
    if (!has_feature(header, feature)) continue;
    const std::vector<uint8_t> entry = in.peek(entry_at, sizeof(FileSection));
    if (entry.size() != sizeof(FileSection)) return false;
    entry_at += entry.size();
    if (feature != kFeatureBuildId && feature != kFeatureEventDescription) continue;
    const auto section = support::load<FileSection>(entry.data());
    const uint64_t size = std::min(section.size, kMostEventBytes);
    const std::vector<uint8_t> content = in.peek(section.offset, size);
    read_feature(feature, content, *this);
    if (content.size() != size) return false;
  }
  return true;
}

void Metadata::read_record(Bytes record, std::string_view source) {
  Reader in(record, source);
  const auto header = in.read<perf_event_header>();
  if (header.type == kRecordAttr) {
    const uint32_t size = Reader(in).seek(in.offset() + offsetof(perf_event_attr, size)).u32();
    const Bytes attribute = in.bytes(std::max<size_t>(size, kSmallestAttribute));
    events.add(attribute, in.bytes(in.remaining()));
  } else if (header.type == kRecordBuildId) {
    read_build_id(record, build_ids);
  } else if (header.type == kRecordFeature) {
    const uint64_t feature = in.u64();
    read_feature(feature, in.bytes(in.remaining()), *this);
  } else if (header.type == kRecordEventUpdate && in.u64() == kEventUpdateName) {
    const uint64_t id = in.u64();
    events.set_name(id, padded_text(in.bytes(in.remaining())));
  } else if (header.type == kSimpleperfRecordEventId) {
    for (uint64_t count = in.u64(); count != 0; --count) {
      const uint64_t index = in.u64();
      events.add_id(in.u64(), index);
    }
  } else if (header.type == PERF_RECORD_LOST) {
    in.skip(sizeof(uint64_t));
    lost_in_buffers += in.u64();
  } else if (header.type == PERF_RECORD_LOST_SAMPLES) {
    // With this flag they were filtered out on purpose.
    constexpr uint16_t kMiscFilteredByBpf = 1U << 15;
    if ((header.misc & kMiscFilteredByBpf) == 0) lost_by_event += in.u64();
  }
}

}  // namespace temper::perf
