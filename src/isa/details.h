#pragma once

// What reports want to know of an instruction beyond its flow. Decoding this costs several times
// as much as decode() does, so ask only about instructions that ran.

#include <string>

#include "isa/instruction.h"
#include "support/bytes.h"

namespace temper::isa {

// Numbers the mnemonics of one architecture.
enum class Opcode : uint16_t {};

// The return address that a call or return moves is not counted, and neither is a prefetch.
struct MemoryUse {
  bool loads = false;
  bool stores = false;
};

// In each of these, `code` starts with an instruction that decode() accepts.
MemoryUse memory_use(Arch arch, support::Bytes code);
Opcode opcode_of(Arch arch, support::Bytes code);
// In Intel syntax for x86-64.
std::string disassemble(Arch arch, support::Bytes code, uint64_t address);

std::string mnemonic(Arch arch, Opcode opcode);

}  // namespace temper::isa
