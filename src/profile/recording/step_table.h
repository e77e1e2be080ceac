#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "profile/recording/address_space.h"

namespace temper::profile {

// A taken branch and the straight run after it. Counting both under one key takes one look-up for
// each entry of a branch stack in place of two.
struct Step {
  // The low bits of `detail` are the run's length or one of these, then come flags, then the count.
  static constexpr uint64_t kLengthMask = (1 << 20) - 1;
  static constexpr uint64_t kNewest = kLengthMask;      // the stack ends here
  static constexpr uint64_t kBroken = kLengthMask - 1;  // the next branch is not just ahead
  static constexpr uint64_t kMispredicted = 1 << 20;
  static constexpr uint64_t kOldest = 1 << 21;
  static constexpr uint64_t kOnce = 1 << 22;

  Location from = 0;
  Location to = 0;
  uint64_t detail = 0;
  uint64_t first_time = 0;

  uint64_t length() const { return detail & kLengthMask; }
  bool has_run() const { return length() < kBroken; }
  uint64_t count() const { return detail / kOnce; }
};

// Counts steps. Reading a recording is mostly this, and in a large program mostly cache misses. A
// slot here is half a cache line with no separate control byte, and each step waits in a short
// queue while its slot is fetched.
class StepTable {
 public:
  // Steps must come in time order, each with a count of one.
  void add(std::span<const Step> steps);
  // Appends the counted steps in no particular order, and leaves the table unusable.
  void move_to(std::vector<Step>& steps);

 private:
  static constexpr size_t kQueueLength = 32;

  struct FreeSlots {
    void operator()(Step* slots) const;
  };

  static uint64_t hash_of(const Step& step);
  void insert(const Step& step, uint64_t hash);
  void grow();

  std::unique_ptr<Step, FreeSlots> memory_;
  std::span<Step> slots_;
  size_t used_ = 0;
  unsigned shift_ = 0;
  // A ring, whose oldest entry is at `added_ % kQueueLength`.
  std::array<Step, kQueueLength> queue_{};
  std::array<uint64_t, kQueueLength> hashes_{};
  size_t added_ = 0;
};

}  // namespace temper::profile
