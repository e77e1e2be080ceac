#include "isa/details.h"

#include "isa/aarch64/details.h"
#include "isa/x86/details.h"

namespace temper::isa {

MemoryUse memory_use(Arch arch, support::Bytes code) {
  return arch == Arch::X86_64 ? x86::memory_use(code) : aarch64::memory_use(code);
}

Opcode opcode_of(Arch arch, support::Bytes code) {
  return arch == Arch::X86_64 ? x86::opcode_of(code) : aarch64::opcode_of(code);
}

std::string disassemble(Arch arch, support::Bytes code, uint64_t address) {
  return arch == Arch::X86_64 ? x86::disassemble(code, address)
                              : aarch64::disassemble(code, address);
}

std::string mnemonic(Arch arch, Opcode opcode) {
  return arch == Arch::X86_64 ? x86::mnemonic(opcode) : aarch64::mnemonic(opcode);
}

}  // namespace temper::isa
