#pragma once

#include <deque>
#include <string>
#include <vector>

#include "perf/metadata.h"
#include "perf/record_stream.h"
#include "support/progress.h"

namespace temper::perf {

struct TimedRecord {
  uint64_t time = 0;
  const uint8_t* data = nullptr;
  const Event* event = nullptr;  // null for a sample of an event that was never declared

  support::Bytes bytes() const { return {data, support::load<perf_event_header>(data).size}; }
};

// Samples, mappings, names, forks and exits in time order, with the memory that holds them.
struct Batch {
  std::vector<TimedRecord> records;
  std::vector<Buffer> buffers;
};

// Reads a perf.data file, a pipe, or the "data" file of a `perf record --threads` folder, through
// a window whose size does not depend on the recording's length.
class Recording {
 public:
  Recording(ByteStream bytes, support::Progress& progress);

  // Replaces `batch` with the next one. False at the end.
  bool next(Batch& batch);

  const std::string& name() const { return name_; }
  // Complete only at the end.
  const Metadata& metadata() const { return metadata_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  // Part of what the recorder wrote is missing. A recorder that was killed does not count.
  bool is_damaged() const { return is_damaged_; }

 private:
  struct Source {
    RecordStream stream;
    support::Bytes held_back;  // read already, but in a buffer after the last chunk's
    uint64_t latest = 0;
    uint64_t reported = 0;
    bool has_ended = false;
  };
  // The records of one buffer in time order, of which the first `taken` have been passed on.
  struct Chunk {
    Buffer buffer;
    std::vector<TimedRecord> records;
    size_t taken = 0;
  };

  void open_thread_files();
  void read_chunk(Source& source);
  void accept(support::Bytes record, Source& source, Chunk& chunk);
  void finish(Source& source);
  uint64_t release_limit() const;
  void release(uint64_t limit, Batch& batch);

  std::string name_;
  support::Progress& progress_;
  Metadata metadata_;
  FileHeader header_;
  std::vector<std::string> warnings_;
  std::deque<Source> sources_;
  std::vector<Chunk> chunks_;

  bool is_damaged_ = false;
  bool has_rounds_ = false;
  uint64_t last_round_end_ = 0;
  uint64_t settled_ = 0;  // no record still to come is earlier
};

}  // namespace temper::perf
