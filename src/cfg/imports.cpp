#include "cfg/imports.h"

#include "elf/dynamic.h"
#include "isa/aarch64/branch_target.h"
#include "isa/decode.h"

namespace temper::cfg {
namespace {

// The slot that the stub jumps through.
std::optional<uint64_t> slot_of(const elf::Binary& binary, const Function& stub) {
  const isa::Arch arch = isa::arch_of(binary.header().e_machine);
  if (arch == isa::Arch::AArch64) {
    return isa::aarch64::plt_slot(binary.bytes_from(stub.address), stub.address);
  }
  for (uint64_t address = stub.address; address < stub.range().end;) {
    const auto instruction = isa::decode(arch, binary.bytes_from(address), address);
    if (!instruction) break;
    if (instruction->flow == isa::Flow::IndirectJump && instruction->is_relative) {
      return instruction->target();
    }
    address = instruction->end();
  }
  return std::nullopt;
}

std::vector<Function> x86_stubs(const elf::Section& section, support::Bytes code) {
  const uint32_t size = section.sh_entsize == 8 || section.sh_size % 16 != 0 ? 8 : 16;
  std::vector<Function> stubs;
  for (uint64_t offset = 0; offset + size <= code.size(); offset += size) {
    stubs.push_back({section.sh_addr + offset, size, FunctionKind::PltStub});
  }
  return stubs;
}

// Their size depends on the linker and on branch protection. Each ends with its jump and padding.
std::vector<Function> aarch64_stubs(const elf::Section& section, support::Bytes code) {
  std::vector<Function> stubs;
  bool has_jumped = true;
  for (uint64_t offset = 0; offset < code.size();) {
    const auto next =
        isa::decode(isa::Arch::AArch64, code.subspan(offset), section.sh_addr + offset);
    if (!next) break;
    if (has_jumped && (stubs.empty() || next->role != isa::Role::Padding)) {
      stubs.push_back({next->address, 0, FunctionKind::PltStub});
      has_jumped = false;
    }
    has_jumped |= next->ends_block();
    stubs.back().size += next->length;
    offset += next->length;
  }
  return stubs;
}

}  // namespace

bool is_plt(const elf::Section& section) {
  return section.is_code() && (section.name.starts_with(".plt") || section.name == ".iplt");
}

Imports find_imports(const elf::Binary& binary, std::span<const elf::Symbol> dynamic_symbols) {
  Imports imports;
  elf::for_each_relocation(binary, [&](const elf::Relocation& relocation) {
    if (relocation.symbol == 0 || relocation.symbol >= dynamic_symbols.size()) return;
    const elf::Section* section = binary.section_at(relocation.place);
    if (section == nullptr || !section->name.starts_with(".got")) return;
    imports.names[relocation.place] = dynamic_symbols[relocation.symbol].name;
  });
  for (const elf::Section& section : binary.sections()) {
    if (!is_plt(section)) continue;
    const auto stubs_in = binary.header().e_machine == EM_AARCH64 ? aarch64_stubs : x86_stubs;
    for (const Function& stub : stubs_in(section, binary.contents(section))) {
      imports.stubs.push_back(stub);
      const auto name = imports.names.find(slot_of(binary, stub).value_or(0));
      if (name != imports.names.end()) imports.names.insert({stub.address, name->second});
    }
  }
  return imports;
}

}  // namespace temper::cfg
