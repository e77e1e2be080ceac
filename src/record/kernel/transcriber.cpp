#include "record/kernel/transcriber.h"

#include <fmt/core.h>

#include <algorithm>

#include "record/procfs.h"
#include "support/text.h"

namespace temper::record {
namespace {

// A sample has it after its address; any other record, at its end.
perf::Origin origin_of(support::Bytes record) {
  const auto header = support::load<perf_event_header>(record.data());
  return support::load<perf::Origin>(header.type == PERF_RECORD_SAMPLE
                                         ? &record[sizeof header + sizeof(uint64_t)]
                                         : record.last(sizeof(perf::Origin)).data());
}

perf::CodeMapping read_mapping(support::Reader& in) {
  const uint64_t start = in.u64();
  perf::CodeMapping mapping{.range = {start, start + in.u64()},
                            .offset = in.u64(),
                            .device_major = in.u32(),
                            .device_minor = in.u32(),
                            .inode = in.u64()};
  in.skip(8);  // the inode's generation
  mapping.protection = in.u32();
  mapping.flags = in.u32();
  mapping.path = in.c_string();
  return mapping;
}

}  // namespace

Transcriber::Transcriber(support::OutputFile& output, const perf_event_attr& event)
    : writer_(output, event), has_stacks_(event.branch_sample_type != 0) {}

void Transcriber::describe_running(pid_t tid) {
  const std::optional<TaskStatus> status = read_status(tid);
  if (!status) return;
  const perf::Origin origin{static_cast<uint32_t>(status->pid), static_cast<uint32_t>(tid)};
  writer_.name(origin, status->name, false);
  if (tid != status->pid) return;
  for (const perf::CodeMapping& mapping : read_code_mappings(tid)) {
    write_mapping(origin, mapping);
  }
}

void Transcriber::write_until(uint64_t time) {
  std::vector<support::Bytes> records;
  for (support::Bytes rest = inbox_; !rest.empty(); rest = rest.subspan(records.back().size())) {
    records.push_back(rest.first(support::load<perf_event_header>(rest.data()).size));
  }
  std::ranges::stable_sort(records, {},
                           [](support::Bytes record) { return origin_of(record).time; });

  std::vector<uint8_t> kept;
  for (const support::Bytes record : records) {
    if (origin_of(record).time < time) {
      write(record);
    } else {
      kept.insert(kept.end(), record.begin(), record.end());
    }
  }
  inbox_ = std::move(kept);
  writer_.flush_if_large();
}

void Transcriber::write(support::Bytes record) {
  support::Reader in(record, "the kernel's ring buffer");
  const auto header = in.read<perf_event_header>();
  perf::Origin origin = origin_of(record);
  if (header.type == PERF_RECORD_SAMPLE) {
    write_sample(in);
  } else if (header.type == PERF_RECORD_MMAP2) {
    in.skip(8);  // the same ids as in `origin`
    write_mapping(origin, read_mapping(in));
  } else if (header.type == PERF_RECORD_COMM) {
    origin = {in.u32(), in.u32(), origin.time};  // one thread may name another
    writer_.name(origin, in.c_string(), (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0);
  } else if (header.type == PERF_RECORD_FORK) {
    const auto [pid, parent_pid, tid, parent_tid] = in.read<std::array<uint32_t, 4>>();
    writer_.fork({pid, tid, origin.time}, parent_pid, parent_tid);
  } else if (header.type == PERF_RECORD_LOST) {
    const auto [event, count] = in.read<std::array<uint64_t, 2>>();
    writer_.lost(origin, count);
    lost_ += count;
  }
}

void Transcriber::write_sample(support::Reader& in) {
  const uint64_t ip = in.u64();
  const auto origin = in.read<perf::Origin>();
  const uint64_t period = in.u64();
  stack_.resize(has_stacks_ ? in.checked_count(in.u64(), sizeof(perf::BranchEntry)) : 0);
  for (perf::BranchEntry& entry : stack_) entry = in.read<perf::BranchEntry>();
  writer_.sample(origin, ip, period, stack_);
  ++samples_;
  branches_ += stack_.size();
}

void Transcriber::write_mapping(perf::Origin origin, const perf::CodeMapping& mapping) {
  writer_.mapping(origin, mapping, build_ids_.of(reachable_path(origin.tid, mapping)));
}

void Transcriber::finish(Outcome& outcome) {
  write_until(UINT64_MAX);
  writer_.finish();
  outcome.samples = samples_;
  outcome.branches = branches_;
  if (lost_ != 0) {
    outcome.warnings.push_back(
        fmt::format("the kernel dropped {}; lower -F", support::counted(lost_, "record")));
  }
}

}  // namespace temper::record
