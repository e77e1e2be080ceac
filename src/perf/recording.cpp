// perf copies each CPU's buffer to the file in turn, so a sample can come before the mapping that
// it lies in. A "finished round" record marks each pass over the buffers, and nothing after round
// n + 1 is earlier than the end of round n: records wait here until then. Old versions of perf and
// --threads folders have no such marks, and there records wait until the window is full.
#include "perf/recording.h"

#include <algorithm>
#include <filesystem>

#include "support/error.h"
#include "support/text.h"

namespace temper::perf {
namespace {

// With perf's default 512 KiB a CPU, these cover a full pass over 64 and two over 512 CPUs.
constexpr size_t kChunksWithoutRounds = (32 << 20) / kBufferSize;
constexpr size_t kChunksWithRounds = (512 << 20) / kBufferSize;

bool is_timed(uint32_t type) {
  return type == PERF_RECORD_SAMPLE || type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2 ||
         type == PERF_RECORD_COMM || type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT;
}

void sort_by_time(std::vector<TimedRecord>& records) {
  if (!std::ranges::is_sorted(records, {}, &TimedRecord::time)) {
    std::ranges::stable_sort(records, {}, &TimedRecord::time);
  }
}

}  // namespace

Recording::Recording(ByteStream bytes, support::Progress& progress)
    : name_(bytes.name()), progress_(progress), header_(metadata_.read_header(bytes)) {
  // perf fills in the size of the data when it ends, so a killed one leaves 0.
  std::optional<uint64_t> end;
  if (header_.data.size != 0)
    end = std::max(header_.data.offset + header_.data.size, bytes.position());
  if (end && bytes.size()) is_damaged_ = !metadata_.read_features(bytes, header_);
  sources_.push_back({RecordStream(std::move(bytes), end)});
  if (has_feature(header_, kFeatureDirectory)) open_thread_files();

  uint64_t total = 0;
  for (Source& source : sources_) total += source.stream.bytes().size().value_or(0);
  progress_.begin("Reading " + name_, total);
}

void Recording::open_thread_files() {
  for (size_t index = 0;; ++index) {
    const std::string path = fmt::format("{}.{}", name_, index);
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored)) return;
    sources_.push_back({RecordStream(ByteStream(path), std::nullopt)});
  }
}

bool Recording::next(Batch& batch) {
  batch.records.clear();
  batch.buffers.clear();
  while (batch.records.empty()) {
    Source& slowest = *std::ranges::min_element(
        sources_, {}, [](const Source& each) { return std::pair(each.has_ended, each.latest); });
    if (!slowest.has_ended) {
      read_chunk(slowest);
    } else if (chunks_.empty()) {
      return false;
    }
    release(release_limit(), batch);
  }
  return true;
}

void Recording::read_chunk(Source& source) {
  support::Bytes record = source.held_back.empty() ? source.stream.next() : source.held_back;
  Chunk chunk;
  if (!chunks_.empty()) chunk.records.reserve(chunks_.back().records.size());
  for (; !record.empty(); record = source.stream.next()) {
    if (chunk.buffer && chunk.buffer != source.stream.buffer() &&
        is_timed(header_of(record).type)) {
      break;
    }
    accept(record, source, chunk);
  }
  source.held_back = record;
  const uint64_t position = source.stream.bytes().position();
  progress_.advance(position - std::exchange(source.reported, position));
  if (record.empty()) finish(source);
  sort_by_time(chunk.records);
  if (!chunk.records.empty()) chunks_.push_back(std::move(chunk));
}

void Recording::accept(support::Bytes record, Source& source, Chunk& chunk) {
  const uint32_t type = header_of(record).type;
  if (is_timed(type)) {
    const Event* event = metadata_.events.owner_of(record);
    const uint64_t time = event == nullptr ? 0 : event->time_of(record);
    if (!chunk.buffer) chunk.buffer = source.stream.buffer();
    chunk.records.push_back({time, record.data(), event});
    source.latest = std::max(source.latest, time);
  } else if (type == kRecordFinishedRound && sources_.size() == 1) {
    has_rounds_ = true;
    settled_ = std::exchange(last_round_end_, source.latest);
  } else {
    metadata_.read_record(record, name_);
  }
}

void Recording::finish(Source& source) {
  source.has_ended = true;
  ByteStream& bytes = source.stream.bytes();
  const bool is_file = &source == &sources_.front() && header_.size != kPipeHeaderSize;
  const bool is_finished_file = is_file && header_.data.size != 0;
  const RecordStream::Ending ending = source.stream.ending();
  const std::string offset = support::with_commas(source.stream.offset());
  is_damaged_ |= ending == RecordStream::Ending::Garbage ||
                 (ending == RecordStream::Ending::CutShort && is_finished_file);
  if (ending == RecordStream::Ending::Garbage || ending == RecordStream::Ending::Messages) {
    if (is_finished_file) {
      support::fail("{}: the record at byte {} is damaged; record it again", name_, offset);
    }
    warnings_.push_back(fmt::format("{}: what follows byte {} is not a record, and was left out",
                                    bytes.name(), offset));
  } else if (ending == RecordStream::Ending::CutShort || (is_file && !is_finished_file)) {
    warnings_.push_back(
        fmt::format("{}: cut short, as when perf is killed; using the {} bytes that are whole",
                    bytes.name(), offset));
  } else if (is_finished_file && !bytes.size()) {
    is_damaged_ = !metadata_.read_features(bytes, header_);
  }
}

uint64_t Recording::release_limit() const {
  const size_t window = (has_rounds_ ? kChunksWithRounds : kChunksWithoutRounds) + sources_.size();
  if (chunks_.size() <= window && !std::ranges::all_of(sources_, &Source::has_ended)) {
    return settled_;
  }
  // Far enough to free one chunk.
  uint64_t limit = UINT64_MAX;
  for (const Chunk& chunk : chunks_) limit = std::min(limit, chunk.records.back().time);
  return std::max(limit, settled_);
}

void Recording::release(uint64_t limit, Batch& batch) {
  for (Chunk& chunk : chunks_) {
    const auto begin = chunk.records.begin() + chunk.taken;
    if (begin->time > limit) continue;
    const auto end =
        std::ranges::upper_bound(begin, chunk.records.end(), limit, {}, &TimedRecord::time);
    batch.records.insert(batch.records.end(), begin, end);
    batch.buffers.push_back(chunk.buffer);
    chunk.taken += end - begin;
  }
  std::erase_if(chunks_, [](const Chunk& chunk) { return chunk.taken == chunk.records.size(); });
  sort_by_time(batch.records);
}

}  // namespace temper::perf
