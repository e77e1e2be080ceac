#include "emulate/shadow_memory.h"

#include <algorithm>

namespace temper::emulate {

void ShadowMemory::reset(Process& process) {
  for (const auto& [page, copy] : copies_) entry_for(page) = {};
  copies_.erase(copies_.begin(), copies_.end());  // unlike clear(), keeps the capacity
  straddled_ = {};
  process_ = &process;
}

uint8_t* ShadowMemory::copy_of(uint64_t page) {
  if (const auto found = copies_.find(page); found != copies_.end()) return found->second;
  if (copies_.size() == kMostPages) return nullptr;
  uint8_t* copy = (*pool_)[copies_.size()].data();
  if (!process_->read_page(page, copy)) return nullptr;
  copies_.emplace(page, copy);
  return copy;
}

void ShadowMemory::write_back_straddler() {
  const auto [low, high] = std::exchange(straddled_, {});
  std::copy_n(straddler_.begin(), low.size(), low.begin());
  std::copy_n(straddler_.begin() + low.size(), high.size(), high.begin());
}

std::span<uint8_t> ShadowMemory::rest_of_page(uint64_t address) {
  if (!straddled_[0].empty()) write_back_straddler();
  const uint64_t page = support::align_down(address, kPageSize);
  uint8_t* copy = copy_of(page);
  if (copy == nullptr) return {};
  entry_for(page) = {.negated_key = -page, .value = reinterpret_cast<uint64_t>(copy) - page};
  return {copy + (address - page), copy + kPageSize};
}

uint8_t* ShadowMemory::locate(uint64_t address, size_t size) {
  const std::span<uint8_t> low = rest_of_page(address);
  if (low.empty() || low.size() >= size) return low.data();
  const std::span<uint8_t> high = rest_of_page(address + low.size());
  if (high.empty()) return nullptr;

  straddled_ = {low, high.first(size - low.size())};
  std::ranges::copy(straddled_[1], std::ranges::copy(low, straddler_.begin()).out);
  // The next use of either page must come through here, to have the bytes written back first.
  entry_for(address) = entry_for(address + low.size()) = {};
  return straddler_.data();
}

size_t ShadowMemory::read(uint64_t address, std::span<uint8_t> into) {
  size_t done = 0;
  while (done < into.size()) {
    const std::span<uint8_t> part = rest_of_page(address + done);
    if (part.empty()) break;
    const size_t size = std::min(part.size(), into.size() - done);
    std::copy_n(part.begin(), size, into.begin() + done);
    done += size;
  }
  return done;
}

}  // namespace temper::emulate
