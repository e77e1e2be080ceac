#pragma once

#include <span>

#include "emulate/emulator.h"

namespace temper::emulate {

using Vector = std::array<uint8_t, 64>;

// The parts of a processor's state that we run with: x87, SSE, AVX and AVX-512. It ignores those
// that it lacks.
constexpr uint64_t kEmulatedState = 0xe7;

// Reads and writes registers where xsave has put them. That scatters each vector over up to three
// components, and leaves out any component that is all zero.
class VectorRegisters {
 public:
  explicit VectorRegisters(Registers& registers) : area_(registers.extended) {}

  // The kernel may have saved more than we can restore.
  void drop_other_state();

  Vector vector(unsigned number);
  void set_vector(unsigned number, const Vector& value);
  uint64_t mask(unsigned number);
  void clear_mask(unsigned number);

 private:
  // Empty if the processor has no such component.
  std::span<uint8_t> part(unsigned component, unsigned index, size_t size);
  std::array<std::span<uint8_t>, 3> parts_of(unsigned number);

  std::span<uint8_t> area_;
};

}  // namespace temper::emulate
