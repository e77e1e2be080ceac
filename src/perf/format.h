// The parts of perf.data that the perf tool adds to the kernel's <linux/perf_event.h>.
#pragma once

#include <linux/perf_event.h>

#include <array>
#include <cstdint>
#include <string_view>

namespace temper::perf {

constexpr std::string_view kMagic = "PERFILE2";

struct FileSection {
  uint64_t offset = 0;
  uint64_t size = 0;
};

// A pipe has only the first two fields, with `size` 16.
struct FileHeader {
  std::array<char, 8> magic{};
  uint64_t size = 0;
  uint64_t attr_size = 0;  // of one attribute together with the FileSection of its ids
  FileSection attrs;
  FileSection data;
  FileSection event_types;
  // After the data comes one FileSection for each bit set here.
  std::array<uint64_t, 4> features{};
};
static_assert(sizeof(FileHeader) == 104);
constexpr uint64_t kPipeHeaderSize = 16;

// Record types of the perf tool itself; the kernel's PERF_RECORD_* lie below them.
constexpr uint32_t kRecordAttr = 64;
constexpr uint32_t kRecordTracingData = 66;
constexpr uint32_t kRecordBuildId = 67;
constexpr uint32_t kRecordFinishedRound = 68;
constexpr uint32_t kRecordAuxTrace = 71;
constexpr uint32_t kRecordEventUpdate = 78;
constexpr uint32_t kRecordFeature = 80;
constexpr uint32_t kRecordCompressed = 81;
constexpr uint32_t kRecordCompressed2 = 83;

constexpr unsigned kFeatureBuildId = 2;
constexpr unsigned kFeatureEventDescription = 12;
constexpr unsigned kFeatureDirectory = 24;

constexpr size_t kMostBuildIdBytes = 20;
// In a build-id record's `misc`: the byte after the id holds its length.
constexpr uint16_t kMiscBuildIdSize = 1U << 15;

// Stacks list the newest branch first.
struct BranchEntry {
  uint64_t from = 0;
  uint64_t to = 0;
  uint64_t flags = 0;

  static constexpr uint64_t kMispredicted = 1;
  static constexpr uint64_t kPredicted = 2;

  bool is_empty() const { return (from | to) == 0; }
  // Executed speculatively and then discarded: PERF_BR_SPEC_WRONG_PATH in the two-bit `spec`.
  bool is_wrong_path() const { return (flags >> 24 & 3) == 1; }
};

// Whether data that starts with these bytes is a perf.data file or pipe, in either byte order.
bool is_recording(std::string_view start);

}  // namespace temper::perf
