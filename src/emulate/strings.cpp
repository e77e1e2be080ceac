#include "emulate/assist.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace temper::emulate {
namespace {

using enum Gpr;
using enum isa::x86::OperationKind;
using isa::x86::Repeat;

constexpr uint64_t kZeroFlag = 1 << 6;
constexpr uint64_t kDirectionFlag = 1 << 10;
constexpr uint64_t kArithmeticFlags = 0x8d5;

uint64_t low_bytes(uint64_t value, size_t size) { return value & ~uint64_t{0} >> (64 - 8 * size); }

uint64_t flags_of_comparison(uint64_t left, uint64_t right, size_t size) {
  const uint64_t difference = low_bytes(left - right, size);
  const size_t sign = 8 * size - 1;
  const uint64_t carry = left < right ? 1 : 0;
  const uint64_t parity = ~std::popcount(difference & 0xff) & 1;
  const uint64_t half_carry = (left ^ right ^ difference) & 0x10;
  const uint64_t overflow = ((left ^ right) & (left ^ difference)) >> sign;
  return carry | parity << 2 | half_carry | (difference == 0 ? kZeroFlag : 0) |
         difference >> sign << 7 | overflow << 11;
}

class StringRunner {
 public:
  StringRunner(const Operation& operation, Machine& machine, ShadowMemory& memory)
      : kind_(operation.kind),
        size_(operation.size),
        is_backward_((machine.registers.flags & kDirectionFlag) != 0),
        machine_(machine),
        memory_(memory) {}

  bool run_one() {
    uint64_t value = low_bytes(machine_[Rax], size_);
    if (kind_ != StoreString && kind_ != ScanString) {
      const uint8_t* source = next_element(Rsi);
      if (source == nullptr) return false;
      std::memcpy(&value, source, size_);
    }
    if (kind_ == LoadString) {
      if (size_ == 4) machine_[Rax] = 0;
      std::memcpy(&machine_[Rax], &value, size_);
      return true;
    }
    uint8_t* destination = next_element(Rdi);
    if (destination == nullptr) return false;
    if (compares()) {
      uint64_t other = 0;
      std::memcpy(&other, destination, size_);
      uint64_t& flags = machine_.registers.flags;
      flags = (flags & ~kArithmeticFlags) | flags_of_comparison(value, other, size_);
    } else {
      std::memcpy(destination, &value, size_);
    }
    return true;
  }

  bool run_repeated(Repeat repeat) {
    while (machine_[Rcx] != 0) {
      if (run_within_page()) continue;
      if (!run_one()) return false;
      --machine_[Rcx];
      const bool equal = (machine_.registers.flags & kZeroFlag) != 0;
      if (compares() && equal != (repeat == Repeat::WhileEqual)) break;
    }
    return true;
  }

 private:
  bool compares() const { return kind_ == CompareStrings || kind_ == ScanString; }

  uint8_t* next_element(Gpr pointer) {
    const uint64_t address = machine_[pointer];
    machine_[pointer] += is_backward_ ? -size_ : size_;
    return memory_.locate(address, size_);
  }

  // The fast way for memcpy and memset. Returns whether it got anywhere.
  bool run_within_page() {
    if (is_backward_ || (kind_ != MoveString && kind_ != StoreString)) return false;
    const std::span<uint8_t> to = memory_.rest_of_page(machine_[Rdi]);
    const std::span<uint8_t> from = kind_ == MoveString ? memory_.rest_of_page(machine_[Rsi]) : to;
    // A copy onto the bytes just ahead of its source reads what it has written.
    const uint64_t gap = kind_ == MoveString ? machine_[Rdi] - machine_[Rsi] : kPageSize;
    const size_t count = std::min(machine_[Rcx], std::min({to.size(), from.size(), gap}) / size_);
    if (count == 0) return false;

    const size_t bytes = count * size_;
    if (kind_ == MoveString) {
      std::memmove(to.data(), from.data(), bytes);
      machine_[Rsi] += bytes;
    } else {
      std::memcpy(to.data(), &machine_[Rax], size_);
      for (size_t done = size_; done < bytes; done *= 2) {
        std::memcpy(to.data() + done, to.data(), std::min(done, bytes - done));
      }
    }
    machine_[Rdi] += bytes;
    machine_[Rcx] -= count;
    return true;
  }

  isa::x86::OperationKind kind_;
  size_t size_;
  bool is_backward_;
  Machine& machine_;
  ShadowMemory& memory_;
};

}  // namespace

bool run_string(const Operation& operation, Machine& machine, ShadowMemory& memory) {
  StringRunner runner(operation, machine, memory);
  return operation.repeat == Repeat::Once ? runner.run_one()
                                          : runner.run_repeated(operation.repeat);
}

}  // namespace temper::emulate
