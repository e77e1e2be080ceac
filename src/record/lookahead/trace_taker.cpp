#include "record/lookahead/trace_taker.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "record/perf_events.h"

namespace temper::record {
namespace {

perf_event_attr describe_event(uint64_t period) {
  perf_event_attr event = user_clock(period);
  event.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
  return event;
}

perf::Origin origin_now(pid_t pid, pid_t tid) {
  return {static_cast<uint32_t>(pid), static_cast<uint32_t>(tid), now()};
}

}  // namespace

TraceTaker::TraceTaker(const Options& options, uint64_t period, support::OutputFile& output)
    : writer_(output, describe_event(period)), trace_length_(options.trace_length) {
  if (options.focus.empty()) return;
  focus_ = FileVersion::of(options.focus);
  focus_build_id_ = build_ids_.of(options.focus);
}

void TraceTaker::note_thread(pid_t tid, const TaskStatus& status, bool is_new) {
  const pid_t parent = tid == status.pid ? status.parent : status.pid;
  if (is_new) {
    writer_.fork(origin_now(status.pid, tid), parent, parent);
  } else {
    processes_[status.pid].ran_before_recording = true;
  }
  writer_.name(origin_now(status.pid, tid), status.name, false);
}

void TraceTaker::note_exec(pid_t pid, const TaskStatus& status) {
  processes_.erase(pid);
  writer_.name(origin_now(pid, pid), status.name, true);
}

void TraceTaker::note_process_end(pid_t pid) { processes_.erase(pid); }

void TraceTaker::note_mappings(pid_t pid, pid_t tid, Process& process) {
  if (process.space.code().empty()) process.program = FileVersion::of(proc_path(tid, "exe"));
  for (const Code& code : process.space.refresh(tid)) {
    const std::string& build_id = build_ids_.of(reachable_path(tid, code.mapping));
    writer_.mapping(origin_now(pid, tid), code.mapping, build_id);
    process.has_focus |= !focus_ || code.file.is_same_file(*focus_) ||
                         (!build_id.empty() && build_id == focus_build_id_);
  }
}

TraceTaker::Taken TraceTaker::take(pid_t pid, const StoppedThread& thread, size_t length,
                                   std::optional<uint64_t> time_limit) {
  met_32_bit_code_ |= thread.is_32_bit();
  if (!thread.is_64_bit()) return {};
  const pid_t tid = thread.tid();
  Process& process = processes_[pid];
  // Identifying a server's libraries takes milliseconds, and can be done while it runs. A new
  // process has to wait, as it may not live until its next sample.
  if (std::exchange(process.ran_before_recording, false) && time_limit) {
    mappings_owed_ = origin_now(pid, tid);
    return {};
  }
  note_mappings(pid, tid, process);
  if (!process.has_focus || !thread.read_registers(registers_)) return {};

  origin_ = origin_now(pid, tid);
  emulate::Emulator& emulator = emulators_.emulator_for(process.program, process.space);
  const emulate::Deadline deadline =
      time_limit ? emulate::Deadline::clock::now() + std::chrono::nanoseconds(*time_limit)
                 : emulate::Deadline::max();
  const emulate::Ending ending = emulator.run(process.space, registers_, length, trace_, deadline);
  ++endings_[static_cast<size_t>(ending)];
  return {trace_.size(), ending == emulate::Ending::SystemCall};
}

// A trace too long for one sample is cut into several that share no branch. Readers then count
// every branch once, and miss only the straight run at each cut: one in 2,720.
void TraceTaker::write_trace(uint64_t period) {
  if (const std::optional<perf::Origin> owed = std::exchange(mappings_owed_, std::nullopt)) {
    const auto pid = static_cast<pid_t>(owed->pid);
    note_mappings(pid, static_cast<pid_t>(owed->tid), processes_[pid]);
  }
  for (std::span<const emulate::Branch> rest = trace_; !rest.empty();) {
    const auto part = rest.first(std::min(rest.size(), perf::RecordingWriter::kLongestStack));
    rest = rest.subspan(part.size());
    stack_.resize(part.size());
    std::ranges::transform(part, stack_.rbegin(), [](const emulate::Branch& branch) {
      return perf::BranchEntry{.from = branch.from, .to = branch.to};
    });
    const uint64_t share = std::max<uint64_t>(1, period * part.size() / trace_length_);
    writer_.sample(origin_, part.back().to, share, stack_);
    writer_.flush_if_large();
    ++samples_;
  }
  branches_ += trace_.size();
  trace_.clear();
  writer_.flush_if_large();
}

void TraceTaker::finish(Outcome& outcome) {
  writer_.finish();
  outcome.samples = samples_;
  outcome.branches = branches_;
  if (met_32_bit_code_) {
    outcome.warnings.emplace_back("32-bit processes were not recorded; use --mode timer for them");
  }
  // Lazy binding cuts a few traces in any program's first milliseconds.
  const uint64_t traces = std::reduce(endings_.begin(), endings_.end());
  const auto warn_if_common = [&](emulate::Ending ending, std::string_view cause) {
    const uint64_t count = endings_[static_cast<size_t>(ending)];
    if (count < 100 || count < traces / 4) return;
    outcome.warnings.push_back(fmt::format(
        "{}% of traces ended early at {}, so some code is under-counted; compare with --mode timer",
        100 * count / traces, cause));
  };
  warn_if_common(emulate::Ending::Unsupported, "an instruction whose result cannot be foreseen");
  warn_if_common(emulate::Ending::Fault, "a fault, or at memory that temper may not read");
}

}  // namespace temper::record
