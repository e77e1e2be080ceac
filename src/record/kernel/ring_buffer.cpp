#include "record/kernel/ring_buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace temper::record {

RingBuffer::RingBuffer(support::Descriptor event) : event_(std::move(event)) {
  for (size_t size = kLargest; size >= kSmallest; size /= 2) {
    mapped_size_ = size + getpagesize();
    void* start = mmap(nullptr, mapped_size_, PROT_READ | PROT_WRITE, MAP_SHARED, event_.get(), 0);
    if (start == MAP_FAILED) continue;
    control_ = static_cast<perf_event_mmap_page*>(start);
    return;
  }
  support::fail("cannot map a buffer for samples ({}); raise kernel.perf_event_mlock_kb",
                std::strerror(errno));
}

RingBuffer::~RingBuffer() { munmap(control_, mapped_size_); }

void RingBuffer::drain(std::vector<uint8_t>& records) {
  const uint8_t* data = reinterpret_cast<const uint8_t*>(control_) + control_->data_offset;
  const uint64_t head = __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE);
  for (uint64_t tail = control_->data_tail; tail != head;) {
    const uint64_t offset = tail % control_->data_size;
    const auto size = std::min<uint64_t>(head - tail, control_->data_size - offset);
    records.insert(records.end(), data + offset, data + offset + size);
    tail += size;
  }
  __atomic_store_n(&control_->data_tail, head, __ATOMIC_RELEASE);
}

}  // namespace temper::record
