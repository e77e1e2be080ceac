#pragma once

#include <vector>

#include "perf/recording_writer.h"
#include "record/mapped_files.h"
#include "record/record.h"
#include "support/reader.h"

namespace temper::record {

// Puts the kernel's records in order of time, adds build ids, and writes them.
class Transcriber {
 public:
  Transcriber(support::OutputFile& output, const perf_event_attr& event);

  // Writes what the kernel would have said had it been watching this thread from its start.
  void describe_running(pid_t tid);
  // Where the ring buffers' records go.
  std::vector<uint8_t>& inbox() { return inbox_; }
  // Writes the records older than `time`. Later ones could still be overtaken, and are kept.
  void write_until(uint64_t time);
  void finish(Outcome& outcome);

 private:
  void write(support::Bytes record);
  void write_sample(support::Reader& in);
  void write_mapping(perf::Origin origin, const perf::CodeMapping& mapping);

  perf::RecordingWriter writer_;
  bool has_stacks_;
  BuildIds build_ids_;
  std::vector<uint8_t> inbox_;
  std::vector<perf::BranchEntry> stack_;
  uint64_t samples_ = 0;
  uint64_t branches_ = 0;
  uint64_t lost_ = 0;
};

}  // namespace temper::record
