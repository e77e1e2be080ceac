#pragma once

#include "isa/details.h"

namespace temper::isa::x86 {

MemoryUse memory_use(support::Bytes code);
Opcode opcode_of(support::Bytes code);
std::string disassemble(support::Bytes code, uint64_t address);
std::string mnemonic(Opcode opcode);

}  // namespace temper::isa::x86
