#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace temper::support {

using Bytes = std::span<const uint8_t>;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Unaligned and unchecked: for hot loops whose bounds are already known.
template <class T>
T load(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(uint8_t* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

constexpr uint64_t align_down(uint64_t value, uint64_t alignment) {
  return value - value % alignment;
}

constexpr uint64_t align_up(uint64_t value, uint64_t alignment) {
  return align_down(value + alignment - 1, alignment);
}

// The addresses from `begin` up to, but not including, `end`.
struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool contains(uint64_t address) const { return begin <= address && address < end; }
  bool overlaps(AddressRange other) const { return begin < other.end && other.begin < end; }
  bool operator==(const AddressRange&) const = default;
};

}  // namespace temper::support
