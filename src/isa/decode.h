#pragma once

#include <optional>

#include "isa/instruction.h"
#include "support/bytes.h"

namespace temper::isa {

// `elf_machine` is one that elf::Binary accepts.
Arch arch_of(uint16_t elf_machine);

// Decodes the instruction at the start of `code`, which is loaded at `address`.
std::optional<Instruction> decode(Arch arch, support::Bytes code, uint64_t address);

}  // namespace temper::isa
