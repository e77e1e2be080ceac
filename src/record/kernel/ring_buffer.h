#pragma once

#include <linux/perf_event.h>

#include <cstdint>
#include <vector>

#include "support/descriptor.h"

namespace temper::record {

// The memory through which the kernel hands over the records of one processor.
class RingBuffer {
 public:
  // The share of locked memory that an ordinary user has for each processor, by default.
  static constexpr size_t kLargest = 512 << 10;
  static constexpr size_t kSmallest = 32 << 10;

  explicit RingBuffer(support::Descriptor event);
  RingBuffer(const RingBuffer&) = delete;
  RingBuffer& operator=(const RingBuffer&) = delete;
  ~RingBuffer();

  int descriptor() const { return event_.get(); }
  // Appends all whole records, and frees their space.
  void drain(std::vector<uint8_t>& records);

 private:
  support::Descriptor event_;
  size_t mapped_size_ = 0;
  perf_event_mmap_page* control_ = nullptr;
};

}  // namespace temper::record
