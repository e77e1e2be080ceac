#include "emulate/vector_registers.h"

#include <cpuid.h>

#include <algorithm>

#include "support/bytes.h"

namespace temper::emulate {
namespace {

constexpr unsigned kXmm = 1;
constexpr unsigned kYmmUpperHalves = 2;
constexpr unsigned kMasks = 5;
constexpr unsigned kZmmUpperHalves = 6;
constexpr unsigned kZmm16To31 = 7;
constexpr size_t kBitmapOffset = 512;

struct Extent {
  unsigned offset = 0;
  unsigned size = 0;
};

std::array<Extent, 8> find_components() {
  uint32_t enabled = 0;
  asm("xgetbv" : "=a"(enabled) : "c"(0) : "edx");
  std::array<Extent, 8> extents{};
  extents[kXmm] = {160, 256};
  for (const unsigned component : {kYmmUpperHalves, kMasks, kZmmUpperHalves, kZmm16To31}) {
    if ((enabled >> component & 1) == 0) continue;
    unsigned ecx = 0, edx = 0;
    __cpuid_count(0xd, component, extents[component].size, extents[component].offset, ecx, edx);
  }
  return extents;
}

}  // namespace

void VectorRegisters::drop_other_state() {
  uint8_t* bitmap = &area_[kBitmapOffset];
  support::store(bitmap, support::load<uint64_t>(bitmap) & kEmulatedState);
}

std::span<uint8_t> VectorRegisters::part(unsigned component, unsigned index, size_t size) {
  static const std::array<Extent, 8> extents = find_components();
  const std::span<uint8_t> whole =
      area_.subspan(extents[component].offset, extents[component].size);
  if (whole.empty()) return {};
  if ((area_[kBitmapOffset] >> component & 1) == 0) std::ranges::fill(whole, 0);
  area_[kBitmapOffset] |= 1 << component;
  return whole.subspan(index * size, size);
}

std::array<std::span<uint8_t>, 3> VectorRegisters::parts_of(unsigned number) {
  if (number >= 16) return {part(kZmm16To31, number - 16, 64)};
  return {part(kXmm, number, 16), part(kYmmUpperHalves, number, 16),
          part(kZmmUpperHalves, number, 32)};
}

Vector VectorRegisters::vector(unsigned number) {
  Vector value{};
  auto next = value.begin();
  for (const std::span<uint8_t> piece : parts_of(number)) next = std::ranges::copy(piece, next).out;
  return value;
}

void VectorRegisters::set_vector(unsigned number, const Vector& value) {
  auto next = value.begin();
  for (const std::span<uint8_t> piece : parts_of(number)) {
    next = std::ranges::copy_n(next, std::ssize(piece), piece.begin()).in;
  }
}

uint64_t VectorRegisters::mask(unsigned number) {
  const std::span<uint8_t> bits = part(kMasks, number, 8);
  return bits.empty() ? 0 : support::load<uint64_t>(bits.data());
}

void VectorRegisters::clear_mask(unsigned number) { std::ranges::fill(part(kMasks, number, 8), 0); }

}  // namespace temper::emulate
