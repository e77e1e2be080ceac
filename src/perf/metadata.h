#pragma once

#include <string>
#include <vector>

#include "perf/byte_stream.h"
#include "perf/event.h"

namespace temper::perf {

struct BuildId {
  std::string path;
  std::string hex;  // older versions of perf pad it with zeros
  bool is_kernel = false;
};

// What a recording says about itself. A file has it around the data, and a pipe in records.
struct Metadata {
  EventTable events;
  std::vector<BuildId> build_ids;
  uint64_t lost_samples() const { return std::max(lost_in_buffers, lost_by_event); }

  // Reads a file's header and events, and leaves `in` at the first record.
  FileHeader read_header(ByteStream& in);
  // Features are optional, so this takes what is there.
  // False if the file ends too soon.
  bool read_features(ByteStream& in, const FileHeader& header);
  // Takes in a record that describes the recording, and ignores any other.
  void read_record(support::Bytes record, std::string_view source);

  // Since version 6.1 perf reports the same losses in both ways.
  uint64_t lost_in_buffers = 0;
  uint64_t lost_by_event = 0;
};

bool has_feature(const FileHeader& header, unsigned feature);

}  // namespace temper::perf
