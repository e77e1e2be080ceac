#include "isa/decode.h"

#include <elf.h>

#include "isa/aarch64/decode.h"
#include "isa/x86/decode.h"

namespace temper::isa {

Arch arch_of(uint16_t elf_machine) {
  return elf_machine == EM_AARCH64 ? Arch::AArch64 : Arch::X86_64;
}

std::optional<Instruction> decode(Arch arch, support::Bytes code, uint64_t address) {
  return arch == Arch::X86_64 ? x86::decode(code, address) : aarch64::decode(code, address);
}

}  // namespace temper::isa
