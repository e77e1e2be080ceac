#include "emulate/assist.h"

#include <cstring>

#include "emulate/vector_registers.h"

namespace temper::emulate {
namespace {

using isa::x86::OperationKind;
using isa::x86::SegmentBase;

uint64_t address_of(const isa::x86::MemoryOperand& memory, uint64_t offset, Machine& machine) {
  uint64_t address = memory.displacement + offset;
  if (memory.base != Gpr::None) address += machine[memory.base];
  if (memory.index != Gpr::None) address += machine[memory.index] * memory.scale;
  if (memory.wraps_at_32_bits) address &= 0xffffffff;
  if (memory.segment == SegmentBase::Fs) address += machine.registers.fs_base;
  if (memory.segment == SegmentBase::Gs) address += machine.registers.gs_base;
  return address;
}

int64_t sign_extended(uint64_t value, size_t size) {
  return static_cast<int64_t>(value << (64 - 8 * size)) >> (64 - 8 * size);
}

bool test_bit(const Operation& operation, Machine& machine, ShadowMemory& memory) {
  const int64_t bit = sign_extended(machine[operation.gpr], operation.size);
  uint8_t* byte = memory.locate(address_of(operation.memory, bit >> 3, machine), 1);
  if (byte == nullptr) return false;
  const uint8_t mask = 1 << (bit & 7);
  machine.registers.flags =
      (machine.registers.flags & ~uint64_t{1}) | ((*byte & mask) != 0 ? 1 : 0);
  if (operation.opcode == 0xab) *byte |= mask;   // bts
  if (operation.opcode == 0xb3) *byte &= ~mask;  // btr
  if (operation.opcode == 0xbb) *byte ^= mask;   // btc
  return true;
}

bool access_elements(const Operation& operation, Machine& machine, ShadowMemory& memory) {
  const isa::x86::VectorAccess access = operation.vector;
  const size_t size = operation.size;
  VectorRegisters registers(machine.registers);
  Vector data = registers.vector(access.data);
  const Vector indices = registers.vector(access.indices);
  const Vector signs = registers.vector(access.mask);
  const uint64_t bits = access.has_mask_register ? registers.mask(access.mask) : 0;

  for (size_t i = 0; i < access.elements; ++i) {
    if ((access.has_mask_register ? bits >> i & 1 : signs[(i + 1) * size - 1] >> 7) == 0) continue;
    uint64_t index = 0;
    std::memcpy(&index, &indices[i * access.index_size], access.index_size);
    const uint64_t offset =
        static_cast<uint64_t>(sign_extended(index, access.index_size)) * operation.memory.scale;
    uint8_t* element = memory.locate(address_of(operation.memory, offset, machine), size);
    if (element == nullptr) return false;
    operation.kind == OperationKind::Gather ? std::memcpy(&data[i * size], element, size)
                                            : std::memcpy(element, &data[i * size], size);
  }
  if (operation.kind == OperationKind::Gather) {
    std::fill(data.begin() + access.elements * size, data.end(), 0);
    registers.set_vector(access.data, data);
  }
  access.has_mask_register ? registers.clear_mask(access.mask)
                           : registers.set_vector(access.mask, {});
  return true;
}

}  // namespace

bool assist(const Operation& operation, Machine& machine, ShadowMemory& memory) {
  switch (operation.kind) {
    case OperationKind::TestBit:
      return test_bit(operation, machine, memory);
    case OperationKind::Gather:
    case OperationKind::Scatter:
      return access_elements(operation, machine, memory);
    default:
      return run_string(operation, machine, memory);
  }
}

}  // namespace temper::emulate
