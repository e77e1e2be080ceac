#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <string>
#include <vector>

#include "perf/format.h"
#include "support/output_file.h"
#include "support/writer.h"

namespace temper::perf {

// Who a record is about, and when.
struct Origin {
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t time = 0;
};

struct CodeMapping {
  support::AddressRange range;
  uint64_t offset = 0;
  uint32_t device_major = 0;
  uint32_t device_minor = 0;
  uint64_t inode = 0;
  uint32_t protection = 0;
  uint32_t flags = 0;
  std::string path;

  bool operator==(const CodeMapping&) const = default;
};

// Writes the user-mode samples of one event as perf.data: in perf's file form if the output is a
// regular file, and otherwise in its pipe form. Records must come in order of time.
class RecordingWriter {
 public:
  // A record's size has 16 bits.
  static constexpr size_t kLongestStack = 2720;
  // What each sample holds, with its branch stack if it has one.
  static constexpr uint64_t kSampleFields =
      PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD;

  // Samples have stacks if the event has a `branch_sample_type`.
  RecordingWriter(support::OutputFile& output, const perf_event_attr& event);

  void name(Origin origin, std::string_view name, bool by_exec);
  void fork(Origin child, uint32_t parent_pid, uint32_t parent_tid);
  // `build_id` is raw bytes, and empty if the file has none.
  void mapping(Origin origin, const CodeMapping& mapping, std::string_view build_id);
  void sample(Origin origin, uint64_t ip, uint64_t period, std::span<const BranchEntry> stack);
  void lost(Origin origin, uint64_t count);

  // Writes what has gathered, if that is enough to be worth a system call.
  void flush_if_large();
  // Completes the recording. The caller still has to commit the file.
  void finish();

 private:
  size_t begin_record(uint32_t type, uint16_t misc);
  void end_record(size_t start);
  void end_with_origin(size_t start, Origin origin);
  void write_build_id(std::string_view path, std::string_view build_id);
  void end_round();
  void flush();
  void finish_file();

  support::OutputFile& output_;
  bool has_stacks_;
  support::Writer buffer_;
  uint64_t written_ = 0;
  absl::flat_hash_map<std::string, std::string> build_ids_;  // the first seen for each path
};

}  // namespace temper::perf
