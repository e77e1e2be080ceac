// Programs compare function pointers, so an address must change everywhere or nowhere. In a
// position-independent file every stored pointer has a relocation, but that is not all: code
// computes addresses with lea, tables hold 32-bit offsets, and other binaries look up exported
// names. A function that any of these could involve keeps its address.

#include "rewrite/pointers.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "elf/dynamic.h"
#include "isa/decode.h"
#include "isa/x86/decode.h"

namespace temper::rewrite {
namespace {

using support::load;

// Code may keep flags in a pointer's low bits; C++ does in pointers to members.
constexpr uint64_t kMostAlignmentKept = 16;

// The copies that may still take their function's address, by that address.
using Candidates = absl::flat_hash_map<uint64_t, Copy*>;

// Control-flow integrity checks read a signature from just before the address that they call.
bool may_have_prefix(const cfg::Program& program, cfg::FunctionId id) {
  if (id == cfg::FunctionId{}) return true;
  const cfg::Function& previous = program[static_cast<cfg::FunctionId>(support::index_of(id) - 1)];
  if (!program.frames().find(previous.address)) return true;
  for (uint64_t address = previous.range().end; address < program[id].address;) {
    const auto next = isa::decode(program.arch(), program.binary().bytes_from(address), address);
    if (!next || next->role != isa::Role::Padding) return true;
    address = next->end();
  }
  return false;
}

// The target of everything that looks like a RIP-relative lea.
std::vector<uint64_t> computed_addresses(const elf::Binary& binary) {
  std::vector<uint64_t> addresses;
  for (const elf::Section& section : binary.sections()) {
    if (!section.is_code()) continue;
    constexpr size_t kChunk = 1 << 20;
    const support::Bytes code = binary.contents(section);
    for (size_t at = 0; at < code.size(); at += kChunk) {
      isa::x86::find_possible_leas(code.subspan(at), kChunk, section.sh_addr + at, addresses);
      binary.file().release(code.subspan(at, std::min(kChunk, code.size() - at)));
    }
  }
  return addresses;
}

// Such code makes addresses by adding 64-bit constants to that of the GOT. It finds the GOT by
// taking the address of a label, near which a movabs loads the distance from there.
bool uses_large_model(const elf::Binary& binary, const std::vector<uint64_t>& computed) {
  constexpr size_t kReach = 128;
  constexpr size_t kMovabsSize = 10;
  const auto leads_to_got = [&](uint64_t label) {
    const support::Bytes code =
        binary.is_executable(label) ? binary.bytes_from(label) : support::Bytes();
    for (size_t at = 0; at < kReach && at + kMovabsSize <= code.size(); ++at) {
      if ((code[at] & 0xfe) != 0x48 || (code[at + 1] & 0xf8) != 0xb8) continue;
      const elf::Section* section = binary.section_at(label + load<uint64_t>(&code[at + 2]));
      if (section != nullptr && section->name.starts_with(".got")) return true;
    }
    return false;
  };
  return std::ranges::any_of(computed, leads_to_got);
}

// An offset counts from its own place, or from the start of its table, which something refers to.
void drop_targets_of_offsets(const elf::Binary& binary, std::vector<uint64_t> bases,
                             Candidates& candidates) {
  std::ranges::stable_sort(bases);
  for (const elf::Section& section : binary.sections()) {
    const bool is_unwind_table = section.name.starts_with(".eh_frame") || section.name == ".sframe";
    if (!section.is_loaded() || section.is_code() || section.sh_type != SHT_PROGBITS ||
        is_unwind_table)
      continue;
    const support::Bytes data = binary.contents(section);
    auto next_base = bases.begin();
    uint64_t base = 0;
    for (size_t at = -section.sh_addr % 4; at + 4 <= data.size(); at += 4) {
      const uint64_t place = section.sh_addr + at;
      while (next_base != bases.end() && *next_base <= place) base = *next_base++;
      const int32_t offset = load<int32_t>(&data[at]);
      if (!binary.is_executable(place + offset) && !binary.is_executable(base + offset)) continue;
      candidates.erase(place + offset);
      candidates.erase(base + offset);
    }
    binary.file().release(data);
  }
}

}  // namespace

void move_addresses_to_copies(const cfg::Program& program, std::span<Copy> copies) {
  const elf::Binary& binary = program.binary();
  if (!binary.is_position_independent()) return;
  Candidates candidates;
  for (Copy& copy : copies) {
    const uint64_t address = program[copy.function].address;
    // Without an unwind entry it may be data, or a guess.
    if (program.frames().find(address) && !may_have_prefix(program, copy.function))
      candidates[address] = &copy;
  }
  candidates.erase(binary.header().e_entry);
  for (const Elf64_Dyn& entry : elf::read_dynamic(binary)) candidates.erase(entry.d_un.d_ptr);
  for (const elf::Symbol& symbol : elf::read_symbols(binary, SHT_DYNSYM))
    candidates.erase(symbol.address);

  std::vector<uint64_t> referenced = computed_addresses(binary);
  if (uses_large_model(binary, referenced)) return;
  for (const uint64_t address : referenced) candidates.erase(address);
  std::vector<elf::Relocation> pointers;
  elf::for_each_relocation(binary, [&](const elf::Relocation& relocation) {
    if (relocation.symbol != 0) return;
    if (!relocation.is_relative) {
      candidates.erase(relocation.addend);
    } else if (candidates.contains(relocation.addend)) {
      pointers.push_back(relocation);
    } else if (!binary.is_executable(relocation.addend)) {
      referenced.push_back(relocation.addend);
    }
  });
  drop_targets_of_offsets(binary, std::move(referenced), candidates);

  for (const elf::Relocation& pointer : pointers) {
    const auto found = candidates.find(pointer.addend);
    if (found == candidates.end()) continue;
    found->second->pointers.push_back(pointer.addend_place);
    uint8_t& alignment = found->second->parts.front().alignment;
    alignment =
        std::max<uint64_t>(alignment, std::min(found->first & -found->first, kMostAlignmentKept));
  }
}

}  // namespace temper::rewrite
