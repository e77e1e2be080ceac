#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace temper::profile {

// Where a sample or a branch entry went. The stored format uses these numbers: only append.
enum class Fate : uint8_t {
  ThisBinary,
  OtherBinaries,
  Kernel,
  Jit,
  Unmapped,
  OtherEvents,
  OtherProcesses,
  // These were dropped as impossible.
  Damaged,
  Empty,
  Duplicate,
  WrongPath,
  NotATrace,
  ContradictsCode,
  // In another build or a rewritten copy, in code that this binary does not have.
  Unmatched,
};
constexpr size_t kFateCount = static_cast<size_t>(Fate::Unmatched) + 1;

// "in the kernel"; reads on from a number.
std::string_view describe(Fate fate);
// "kernel", for JSON.
std::string_view key_of(Fate fate);

// Each thing counted has exactly one fate, so the parts sum to the whole.
struct Tally {
  std::array<uint64_t, kFateCount> parts{};

  uint64_t& operator[](Fate fate) { return parts[static_cast<size_t>(fate)]; }
  uint64_t operator[](Fate fate) const { return parts[static_cast<size_t>(fate)]; }
  void move(uint64_t count, Fate from, Fate to) {
    (*this)[from] -= count;
    (*this)[to] += count;
  }
  uint64_t total() const;
  // The fates that have a count.
  std::vector<Fate> fates() const;
};

struct Accounting {
  // Sample records, by the sampled address.
  Tally samples;
  // Entries of branch stacks, by the branch's source.
  Tally branches;
  // Samples that the kernel could not deliver, which are therefore in neither tally.
  uint64_t lost_samples = 0;
};

// One line for each tally that is not empty: "1,000 samples: 990 (99.0%) in this binary, ...".
std::vector<std::string> describe(const Accounting& accounting);
// The same for a whole profile, where no binary is "this" one.
std::vector<std::string> describe_whole(const Accounting& accounting);

}  // namespace temper::profile
