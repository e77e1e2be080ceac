#pragma once

// What it takes to run an instruction on behalf of another process.

#include <array>
#include <cstdint>

#include "support/bytes.h"

namespace temper::isa::x86 {

// General registers, by their number in instruction encodings.
enum class Gpr : uint8_t { Rax, Rcx, Rdx, Rbx, Rsp, Rbp, Rsi, Rdi, R8, R15 = 15, None };

constexpr uint16_t bit_of(Gpr gpr) { return gpr == Gpr::None ? 0 : 1 << static_cast<int>(gpr); }

enum class SegmentBase : uint8_t { None, Fs, Gs };

// A RIP-relative operand has no base, and its whole address as the displacement.
struct MemoryOperand {
  int64_t displacement = 0;
  Gpr base = Gpr::None;
  Gpr index = Gpr::None;
  uint8_t scale = 1;
  SegmentBase segment = SegmentBase::None;
  bool wraps_at_32_bits = false;
};

enum class OperationKind : uint8_t {
  Unsupported,  // depends on, or changes, more than registers and memory
  SystemCall,
  Nothing,
  Compute,  // a function of registers and of at most one memory operand, which it may write
  Address,  // lea: puts the address of its memory operand in `gpr`
  Push,
  Pop,
  Leave,
  Jump,
  ConditionalJump,
  CounterJump,  // jrcxz and the loop family
  Call,
  Return,
  MoveString,
  StoreString,
  LoadString,
  CompareStrings,
  ScanString,
  TestBit,  // bt, bts, btr or btc on the bit that `gpr` selects, anywhere from the memory operand
            // on
  Gather,
  Scatter,
};

enum class OperandKind : uint8_t { None, Register, Memory, Constant };
enum class Repeat : uint8_t { Once, WhileEqual, WhileUnequal };

// The registers of a gather or scatter, by number.
struct VectorAccess {
  uint8_t data = 0;
  uint8_t indices = 0;
  uint8_t index_size = 0;  // in bytes
  uint8_t mask = 0;
  bool has_mask_register = false;  // AVX-512's; otherwise the mask is a vector
  uint8_t elements = 0;
};

struct Operation {
  OperationKind kind = OperationKind::Unsupported;
  uint8_t length = 0;
  // What is pushed, popped or jumped to; for Compute, whether there is a memory operand.
  OperandKind operand = OperandKind::None;
  Gpr gpr = Gpr::None;
  int64_t constant = 0;  // also a direct branch's target, and the extra bytes that Return pops
  MemoryOperand memory;
  uint8_t size = 0;    // in bytes, of the memory operand or of one element
  uint8_t opcode = 0;  // the last opcode byte, which holds a jump's condition
  Repeat repeat = Repeat::Once;
  VectorAccess vector;
  uint16_t registers = 0;  // bit_of() each one used, other than to form the address

  // For Compute: the instruction, with [rax] as any memory operand. Adding a register's
  // number below 8 to bytes[modrm] selects that register instead.
  std::array<uint8_t, 15> bytes{};
  uint8_t byte_count = 0;
  uint8_t modrm = 0;
};

// Describes the instruction at the start of `code`, which is loaded at `address`.
Operation lower(support::Bytes code, uint64_t address);

}  // namespace temper::isa::x86
