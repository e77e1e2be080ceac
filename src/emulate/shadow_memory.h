#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>

#include "emulate/machine.h"

namespace temper::emulate {

// A private view of a process's memory. Each page is copied when it is first used, and all writes
// go to the copy.
class ShadowMemory {
 public:
  explicit ShadowMemory(Table& table) : table_(table) {}

  // Drops every copy.
  void reset(Process& process);

  // From `address` to the end of its page; empty if the page cannot be copied.
  std::span<uint8_t> rest_of_page(uint64_t address);
  // Where translated code may read and write `size` bytes, until the next call; null if nowhere.
  uint8_t* locate(uint64_t address, size_t size);
  // Returns how many bytes it could read.
  size_t read(uint64_t address, std::span<uint8_t> into);

 private:
  // Enough for any ordinary trace, and a bound on the time that one huge memcpy can take.
  static constexpr size_t kMostPages = 8192;
  using Page = std::array<uint8_t, kPageSize>;

  TableEntry& entry_for(uint64_t address) { return table_[address / kPageSize % table_.size()]; }
  uint8_t* copy_of(uint64_t page);
  void write_back_straddler();

  Table& table_;
  Process* process_ = nullptr;
  Pages<std::array<Page, kMostPages>> pool_ = make_pages<std::array<Page, kMostPages>>();
  absl::flat_hash_map<uint64_t, uint8_t*> copies_;

  // An operand that straddles two pages is gathered here, as their copies are not neighbours.
  std::array<uint8_t, 64> straddler_{};
  std::array<std::span<uint8_t>, 2> straddled_;
};

}  // namespace temper::emulate
