#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "emulate/emulator.h"

namespace temper::emulate {

// Translated blocks that are all forgotten at once, and the branch sites in them.
class BlockCache {
 public:
  static constexpr size_t kRoomForBlock = 64 << 10;

  BlockCache(std::span<uint8_t> space, uint32_t first_site)
      : space_(space), end_(space.data()), first_site_(first_site) {}

  const absl::flat_hash_map<uint64_t, const uint8_t*>& blocks() const { return blocks_; }
  const uint8_t* find(uint64_t address) const {
    const auto found = blocks_.find(address);
    return found == blocks_.end() ? nullptr : found->second;
  }
  bool holds(const uint8_t* code) const { return space_.data() <= code && code < end_; }
  uint8_t* end() const { return end_; }
  size_t room() const { return space_.data() + space_.size() - end_; }

  uint8_t* begin_block(uint64_t address) {
    blocks_.emplace(address, end_);
    return end_;
  }
  void set_end(uint8_t* end) { end_ = end; }

  int32_t add_site(Branch site) {
    sites_.push_back(site);
    return static_cast<int32_t>(first_site_ + sites_.size() - 1);
  }
  const Branch& site(uint32_t id) const { return sites_[id - first_site_]; }

  void clear() {
    blocks_.clear();
    sites_.clear();
    end_ = space_.data();
  }

 private:
  std::span<uint8_t> space_;
  uint8_t* end_;
  uint32_t first_site_;
  absl::flat_hash_map<uint64_t, const uint8_t*> blocks_;
  std::vector<Branch> sites_;
};

}  // namespace temper::emulate
