#include "perf/recording_writer.h"

#include <algorithm>
#include <map>

namespace temper::perf {
namespace {

// Older perf tools refuse a longer attribute, and none of our events uses the fields after this.
constexpr uint32_t kAttrSize = PERF_ATTR_SIZE_VER5;
constexpr uint64_t kDataOffset = sizeof(FileHeader) + kAttrSize + sizeof(FileSection);
constexpr size_t kWorthWriting = 128 << 10;

std::array<uint8_t, kMostBuildIdBytes> padded(std::string_view build_id) {
  std::array<uint8_t, kMostBuildIdBytes> bytes{};
  std::ranges::copy(build_id, bytes.begin());
  return bytes;
}

}  // namespace

RecordingWriter::RecordingWriter(support::OutputFile& output, const perf_event_attr& event)
    : output_(output), has_stacks_(event.branch_sample_type != 0) {
  perf_event_attr attr = event;
  attr.size = kAttrSize;
  attr.sample_type = kSampleFields | (has_stacks_ ? PERF_SAMPLE_BRANCH_STACK : 0);
  attr.sample_id_all = attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
  const support::Bytes attr_bytes{reinterpret_cast<const uint8_t*>(&attr), kAttrSize};

  if (output_.is_regular()) {
    buffer_.write(FileHeader{});  // finish() fills it in
    buffer_.bytes(attr_bytes);
    buffer_.write(FileSection{});  // a single event needs no ids
  } else {
    buffer_.bytes(support::as_bytes(kMagic));
    buffer_.u64(kPipeHeaderSize);
    const size_t start = begin_record(kRecordAttr, 0);
    buffer_.bytes(attr_bytes);
    end_record(start);
  }
}

size_t RecordingWriter::begin_record(uint32_t type, uint16_t misc) {
  const size_t start = buffer_.size();
  buffer_.write(perf_event_header{.type = type, .misc = misc});
  return start;
}

void RecordingWriter::end_record(size_t start) {
  buffer_.align(8);
  buffer_.patch<uint16_t>(start + offsetof(perf_event_header, size), buffer_.size() - start);
}

void RecordingWriter::end_with_origin(size_t start, Origin origin) {
  buffer_.align(8);
  buffer_.write(origin);
  end_record(start);
}

void RecordingWriter::name(Origin origin, std::string_view name, bool by_exec) {
  const size_t start = begin_record(PERF_RECORD_COMM, by_exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
  buffer_.u32(origin.pid);
  buffer_.u32(origin.tid);
  buffer_.c_string(name);
  end_with_origin(start, origin);
}

void RecordingWriter::fork(Origin child, uint32_t parent_pid, uint32_t parent_tid) {
  const size_t start = begin_record(PERF_RECORD_FORK, 0);
  for (const uint32_t id : {child.pid, parent_pid, child.tid, parent_tid}) buffer_.u32(id);
  buffer_.u64(child.time);
  end_with_origin(start, child);
}

void RecordingWriter::mapping(Origin origin, const CodeMapping& mapping,
                              std::string_view build_id) {
  build_id = build_id.substr(0, kMostBuildIdBytes);
  // Every reader knows the table by path. Only a path that has held two builds needs more.
  const auto [first, is_new] = build_ids_.try_emplace(mapping.path, build_id);
  if (is_new && !output_.is_regular()) write_build_id(mapping.path, build_id);
  const bool carries_id = first->second != build_id;

  const size_t start = begin_record(
      PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (carries_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0));
  buffer_.u32(origin.pid);
  buffer_.u32(origin.tid);
  buffer_.u64(mapping.range.begin);
  buffer_.u64(mapping.range.size());
  buffer_.u64(mapping.offset);
  if (carries_id) {
    buffer_.u32(build_id.size());
    buffer_.write(padded(build_id));
  } else {
    buffer_.u32(mapping.device_major);
    buffer_.u32(mapping.device_minor);
    buffer_.u64(mapping.inode);
    buffer_.u64(0);  // the inode's generation
  }
  buffer_.u32(mapping.protection);
  buffer_.u32(mapping.flags);
  buffer_.c_string(mapping.path);
  end_with_origin(start, origin);
}

void RecordingWriter::write_build_id(std::string_view path, std::string_view build_id) {
  if (build_id.empty()) return;
  const size_t start = begin_record(output_.is_regular() ? 0 : kRecordBuildId,
                                    PERF_RECORD_MISC_USER | kMiscBuildIdSize);
  buffer_.write(int32_t{-1});  // the host, as opposed to a guest's process
  buffer_.write(padded(build_id));
  buffer_.u32(build_id.size());
  buffer_.c_string(path);
  end_record(start);
}

void RecordingWriter::sample(Origin origin, uint64_t ip, uint64_t period,
                             std::span<const BranchEntry> stack) {
  const size_t start = begin_record(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER);
  buffer_.u64(ip);
  buffer_.write(origin);
  buffer_.u64(period);
  if (has_stacks_) {
    buffer_.u64(stack.size());
    buffer_.bytes({reinterpret_cast<const uint8_t*>(stack.data()), stack.size_bytes()});
  }
  end_record(start);
}

void RecordingWriter::lost(Origin origin, uint64_t count) {
  const size_t start = begin_record(PERF_RECORD_LOST, 0);
  buffer_.u64(0);  // the event's id
  buffer_.u64(count);
  end_with_origin(start, origin);
}

// Tells readers that they need not hold records back to sort them.
void RecordingWriter::end_round() { end_record(begin_record(kRecordFinishedRound, 0)); }

void RecordingWriter::flush() {
  output_.write(buffer_.view());
  written_ += buffer_.size();
  buffer_.clear();
}

void RecordingWriter::flush_if_large() {
  if (buffer_.size() < kWorthWriting) return;
  end_round();
  flush();
}

void RecordingWriter::finish() {
  end_round();
  flush();
  if (output_.is_regular()) finish_file();
}

void RecordingWriter::finish_file() {
  FileHeader header{.size = sizeof header,
                    .attr_size = kDataOffset - sizeof header,
                    .attrs = {sizeof header, kDataOffset - sizeof header},
                    .data = {kDataOffset, written_ - kDataOffset},
                    .features = {uint64_t{1} << kFeatureBuildId}};
  std::ranges::copy(kMagic, header.magic.begin());

  buffer_.write(FileSection{});
  for (const auto& [path, build_id] : std::map(build_ids_.begin(), build_ids_.end())) {
    write_build_id(path, build_id);
  }
  constexpr size_t kTable = sizeof(FileSection);
  buffer_.patch(0, FileSection{written_ + kTable, buffer_.size() - kTable});
  flush();
  buffer_.write(header);
  output_.write_at(0, buffer_.view());
}

}  // namespace temper::perf
