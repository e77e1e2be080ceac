#include "cfg/unreachable.h"

#include <algorithm>

#include "cfg/graph.h"
#include "elf/dynamic.h"
#include "support/parallel.h"
#include "unwind/frame_table.h"

namespace temper::cfg {
namespace {

using Addresses = std::vector<uint64_t>;
using support::load;

// Any four bytes may be the distance from there to a function, or in a program that is not
// position-independent, its address.
void add_possible_entries(const Program& program, support::Bytes bytes, uint64_t address,
                          size_t step, Addresses& found) {
  const bool has_addresses = !program.binary().is_position_independent();
  const auto consider = [&](uint64_t target) {
    if (program.function_starting_at(target)) found.push_back(target);
  };
  for (size_t at = -address % step; at + 4 <= bytes.size(); at += step) {
    if (has_addresses) consider(load<uint32_t>(&bytes[at]));
    // An instruction counts from the end of the field, and a table from its start.
    consider(address + at + (step == 1 ? 4 : 0) + load<int32_t>(&bytes[at]));
  }
}

Addresses references_of(const Program& program, FunctionId id) {
  const Function& function = program[id];
  const Graph graph = build_graph(program, id);
  Addresses found;
  for (const FunctionId region : graph.regions) found.push_back(program[region].address);
  for (const isa::Instruction& instruction : graph.instructions) {
    if (instruction.is_relative) found.push_back(instruction.target());
    if (instruction.may_continue() && !instruction.is_call() &&
        instruction.end() == function.range().end) {
      found.push_back(instruction.end());
    }
  }
  for (const JumpTable& table : graph.tables) {
    found.insert(found.end(), table.targets.begin(), table.targets.end());
  }
  if (graph.doubt != Doubt::None || !program.binary().is_position_independent()) {
    const support::Bytes rest = program.binary().bytes_from(function.address);
    const support::Bytes code = rest.first(std::min<size_t>(rest.size(), function.size));
    add_possible_entries(program, code, function.address, 1, found);
  }
  std::erase_if(found, [&](uint64_t target) { return function.range().contains(target); });
  return found;
}

Addresses roots_of(const Program& program) {
  const elf::Binary& binary = program.binary();
  Addresses roots{binary.header().e_entry};
  for (const Elf64_Dyn& entry : elf::read_dynamic(binary)) roots.push_back(entry.d_un.d_ptr);
  for (const elf::Symbol& each : elf::read_symbols(binary, SHT_DYNSYM))
    roots.push_back(each.address);
  for (const unwind::Cie& cie : program.frames().cies()) roots.push_back(cie.personality);
  elf::for_each_relocation(binary,
                           [&](const elf::Relocation& each) { roots.push_back(each.addend); });
  for (const elf::Section& section : binary.sections()) {
    if (!section.is_loaded() || section.is_code() || section.name.starts_with(".eh_frame"))
      continue;
    add_possible_entries(program, binary.contents(section), section.sh_addr, 4, roots);
  }
  return roots;
}

}  // namespace

std::vector<FunctionId> find_unreachable_functions(const Program& program) {
  const auto ids = program.functions().ids();
  const std::vector<Addresses> references = support::parallel_map(
      ids.size(), [&](size_t index) { return references_of(program, ids[index]); });
  support::IdVector<FunctionId, bool> is_reached(ids.size());
  for (Addresses pending = roots_of(program); !pending.empty();) {
    const std::optional<FunctionId> id = program.function_containing(pending.back());
    pending.pop_back();
    if (!id || is_reached[*id]) continue;
    is_reached[*id] = true;
    const Addresses& onward = references[support::index_of(*id)];
    pending.insert(pending.end(), onward.begin(), onward.end());
  }
  std::vector<FunctionId> unreachable;
  for (const FunctionId id : ids) {
    const bool is_own = program[id].kind != FunctionKind::PltStub && !program[id].is_guessed;
    if (is_own && !is_reached[id]) unreachable.push_back(id);
  }
  return unreachable;
}

}  // namespace temper::cfg
