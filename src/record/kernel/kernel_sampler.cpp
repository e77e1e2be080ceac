// Timer and hardware modes. Each thread gets an event on each processor, which its new threads and
// children inherit; the events of one processor share a ring buffer.

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <map>

#include "record/kernel/ring_buffer.h"
#include "record/kernel/transcriber.h"
#include "record/perf_events.h"
#include "record/procfs.h"
#include "record/sampler.h"
#include "support/error.h"

namespace temper::record {
namespace {

constexpr uint64_t kDefaultFrequency = 997;
// A branch stack holds 16 to 64 branches, so a dense profile takes many more of them than traces.
constexpr uint64_t kTrainingFrequency = 10'000;
// Periods in cycles assume this clock. A fixed period keeps every sample's weight the same.
constexpr uint64_t kCyclesPerSecond = 3'000'000'000;
// Build ids are read as mappings arrive, which had better be before the file is replaced.
constexpr int kDrainMilliseconds = 20;

// Best first. AMD's Zen 3 (BRS) samples branches only on its event for retired taken branches.
std::vector<perf_event_attr> branch_events(uint64_t frequency) {
  constexpr uint64_t kAmdRetiredTakenBranches = 0xc4;
  constexpr uint64_t kCyclesPerTakenBranch = 10;
  perf_event_attr cycles = user_clock(kCyclesPerSecond / frequency | 1);
  cycles.type = PERF_TYPE_HARDWARE;
  cycles.config = PERF_COUNT_HW_CPU_CYCLES;
  cycles.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY;
  if (read_whole("/proc/cpuinfo").find(" brs") == std::string::npos) return {cycles};

  perf_event_attr branches = cycles;
  branches.type = PERF_TYPE_RAW;
  branches.config = kAmdRetiredTakenBranches;
  branches.sample_period = cycles.sample_period / kCyclesPerTakenBranch | 1;
  return {cycles, branches};
}

perf_event_attr with_records(perf_event_attr event, Subject subject) {
  event.sample_type = perf::RecordingWriter::kSampleFields |
                      (event.branch_sample_type != 0 ? PERF_SAMPLE_BRANCH_STACK : 0);
  event.inherit = event.sample_id_all = 1;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = 1;
  event.disabled = event.enable_on_exec = subject.is_running ? 0 : 1;
  event.use_clockid = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.watermark = 1;
  event.wakeup_watermark = RingBuffer::kLargest / 4;
  return event;
}

perf_event_attr choose_event(Mode mode, Subject subject, const Options& options) {
  const uint64_t frequency =
      options.fits_rate_to_run ? kTrainingFrequency : options.frequency.value_or(kDefaultFrequency);
  if (mode == Mode::Timer) return with_records(user_clock(1'000'000'000 / frequency), subject);

  int error = 0;
  for (const perf_event_attr& event : branch_events(frequency)) {
    if (open_event(event, subject.pid, -1)) return with_records(event, subject);
    error = errno;
  }
  if (error == EACCES || error == EPERM) support::fail("{}", explain_refusal(error));
  support::fail("the kernel offers no branch recorder here; use --mode lookahead");
}

class KernelSampler : public Sampler {
 public:
  KernelSampler(Subject subject, const perf_event_attr& event, support::OutputFile& output)
      : transcriber_(output, event) {
    int error = 0;
    for (const pid_t tid :
         subject.is_running ? ProcessTree().threads_under(subject.pid) : std::vector{subject.pid}) {
      // Threads may have ended, and processors may be offline or of another kind.
      for (int cpu = 0; cpu < get_nprocs_conf(); ++cpu) {
        if (!watch(event, tid, cpu)) error = errno;
        if (error == EMFILE) support::fail("{}", explain_refusal(error));
      }
      if (subject.is_running) transcriber_.describe_running(tid);
    }
    if (rings_.empty()) support::fail("{}", explain_refusal(error));
  }

  void run(int stop, Outcome& outcome) override {
    std::vector<pollfd> waits = {{.fd = stop, .events = POLLIN}};
    for (const auto& [cpu, ring] : rings_) waits.push_back({ring.descriptor(), POLLIN});
    for (uint64_t previous = 0; waits[0].revents == 0;) {
      poll(waits.data(), waits.size(), kDrainMilliseconds);
      for (pollfd& wait : waits) {
        if ((wait.revents & POLLHUP) != 0) wait.fd = -1;  // its thread has ended
      }
      const uint64_t start = now();
      for (auto& [cpu, ring] : rings_) ring.drain(transcriber_.inbox());
      transcriber_.write_until(std::exchange(previous, start));
    }
    transcriber_.finish(outcome);
  }

 private:
  bool watch(const perf_event_attr& event, pid_t tid, int cpu) {
    support::Descriptor opened = open_event(event, tid, cpu);
    if (!opened) return false;
    if (const auto ring = rings_.find(cpu); ring != rings_.end()) {
      ioctl(opened.get(), PERF_EVENT_IOC_SET_OUTPUT, ring->second.descriptor());
      redirected_.push_back(std::move(opened));
    } else {
      rings_.try_emplace(cpu, std::move(opened));
    }
    return true;
  }

  Transcriber transcriber_;
  std::map<int, RingBuffer> rings_;
  std::vector<support::Descriptor> redirected_;
};

}  // namespace

std::unique_ptr<Sampler> make_kernel_sampler(Mode mode, Subject subject, const Options& options,
                                             support::OutputFile& output) {
  return std::make_unique<KernelSampler>(subject, choose_event(mode, subject, options), output);
}

}  // namespace temper::record
