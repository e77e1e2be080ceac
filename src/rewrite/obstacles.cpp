#include "rewrite/obstacles.h"

#include <algorithm>
#include <array>

#include "isa/decode.h"
#include "isa/x86/encode.h"
#include "unwind/exception_table.h"
#include "unwind/frame_rules.h"

namespace temper::rewrite {
namespace {

using Kind = Reference::Kind;
using support::AddressRange;

// Debuggers set breakpoints on these by address, and expect them to be hit.
bool is_debugger_hook(const elf::Symbol& symbol) {
  constexpr auto kHooks = std::to_array<std::string_view>(
      {"_dl_debug_state", "__jit_debug_register_code", "_Unwind_DebugHook", "__nptl_create_event",
       "__nptl_death_event"});
  return std::ranges::find(kHooks, symbol.name) != kHooks.end();
}

// With -fsplit-stack, the callee that grows the stack resumes one byte past its return address.
bool checks_split_stack(const cfg::Program& program, const cfg::Graph& graph) {
  constexpr size_t kInstructionsToSearch = 3;
  constexpr uint8_t kFsPrefix = 0x64;
  constexpr std::array<uint8_t, 5> kStackLimit{0x25, 0x70, 0, 0, 0};
  const auto start = std::span(graph.instructions)
                         .first(std::min(kInstructionsToSearch, graph.instructions.size()));
  return std::ranges::any_of(start, [&](const isa::Instruction& instruction) {
    const auto bytes = program.binary().bytes_from(instruction.address).first(instruction.length);
    return bytes[0] == kFsPrefix && !std::ranges::search(bytes, kStackLimit).empty();
  });
}

// Assembly may give a table the type of a function. Unlike code, it has no unwind entry and no
// proper end.
bool could_be_data(const cfg::Program& program, const cfg::Graph& graph) {
  const isa::Instruction& last =
      graph.last_instruction(graph.blocks.ids()[graph.blocks.size() - 1]);
  return last.flow == isa::Flow::Next && !program.frames().find(program[graph.function].address);
}

bool has_register_jump(const cfg::Graph& graph) {
  return std::ranges::any_of(graph.instructions, [](const isa::Instruction& instruction) {
    return instruction.flow == isa::Flow::IndirectJump;
  });
}

std::optional<std::string_view> reference_obstacle(const cfg::Graph& graph, AddressRange code,
                                                   const References& references) {
  for (const Reference& reference : references.into(code)) {
    if (reference.kind == Kind::Hook) return "has a probe or a patchable site";
    if (reference.kind == Kind::Access) return "is also read as data";
    // Labels serve a computed goto. Without one, the address can only be for comparing with the
    // program counter, as fault handlers do.
    if (reference.kind == Kind::Address && graph.instruction_at(reference.target) != nullptr &&
        !has_register_jump(graph)) {
      return "has an inner address that the program uses";
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> unwind_obstacle(const cfg::Program& program, AddressRange code) {
  const std::optional<unwind::Fde> fde = program.frames().find(code.begin);
  if (!fde) return std::nullopt;
  if (fde->cie->is_signal_frame) return "is a signal frame";
  if (fde->cie->code_alignment != 1) return kImmovableUnwindRules;
  return std::nullopt;
}

// The nops or traps after the function, up to the next one.
uint64_t padding_after(const cfg::Program& program, uint64_t end, uint64_t wanted) {
  uint64_t address = end;
  const elf::Section* section = program.binary().section_at(end - 1);
  while (address < end + wanted && section != nullptr && section->range().contains(address) &&
         !program.function_containing(address)) {
    const auto next = isa::decode(program.arch(), program.binary().bytes_from(address), address);
    if (!next || next->role != isa::Role::Padding) break;
    address = next->end();
  }
  return address - end;
}

bool has_inner_target(const cfg::Graph& graph, AddressRange inside) {
  const auto is_inside = [&](uint64_t address) { return inside.contains(address); };
  const auto jumps_inside = [&](const cfg::Edge& edge) {
    return edge.kind != cfg::EdgeKind::FallThrough && is_inside(graph.blocks[edge.to].address);
  };
  // A block that follows a return or jump has some way in, whether or not it was found.
  const auto is_entered_inside = [&](cfg::BlockId id) {
    const auto next = static_cast<cfg::BlockId>(support::index_of(id) + 1);
    return !graph.last_instruction(id).may_continue() && next != graph.blocks.next_id() &&
           is_inside(graph.blocks[next].address);
  };
  for (const cfg::BlockId id : graph.blocks.ids()) {
    if (graph.blocks[id].address >= inside.end) break;
    if (is_entered_inside(id)) return true;
  }
  return std::ranges::any_of(graph.edges, jumps_inside);
}

}  // namespace

std::optional<std::string_view> find_obstacle(const cfg::Program& program, const cfg::Graph& graph,
                                              const References& references) {
  const cfg::FunctionKind kind = program[graph.function].kind;
  if (kind == cfg::FunctionKind::Fragment) return "is a fragment of an unknown function";
  if (graph.doubt != cfg::Doubt::None) return cfg::describe(graph.doubt);
  if (std::ranges::any_of(program.symbols(graph.function), is_debugger_hook)) {
    return "is a debugger's hook";
  }
  if (could_be_data(program, graph)) return "may be data";
  if (checks_split_stack(program, graph)) return "uses a split stack";
  for (const isa::Instruction& instruction : graph.instructions) {
    if (instruction.role == isa::Role::Immovable) return "has an instruction that cannot be moved";
  }
  for (const cfg::FunctionId region : graph.regions) {
    const AddressRange code = program[region].range();
    if (const auto obstacle = reference_obstacle(graph, code, references)) return obstacle;
    if (const auto obstacle = unwind_obstacle(program, code)) return obstacle;
  }
  return std::nullopt;
}

bool is_closed(const cfg::Program& program, const cfg::Graph& graph, const References& references) {
  const auto is_entered = [&](cfg::FunctionId region) {
    return !references.into(program[region].range()).empty();
  };
  if (std::ranges::any_of(graph.regions, is_entered)) return false;
  for (const cfg::BlockId id : graph.blocks.ids()) {
    const isa::Instruction& last = graph.last_instruction(id);
    if (last.flow != isa::Flow::IndirectJump || last.is_relative) continue;
    const cfg::JumpTable* table = graph.table_of(id);
    if (table == nullptr || !table->is_proven || !table->is_bounded()) return false;
  }
  return true;
}

std::optional<uint64_t> find_patch_site(const cfg::Program& program, const cfg::Graph& graph,
                                        const References& references) {
  const isa::Instruction& first = graph.instructions.front();
  const uint64_t site = first.role == isa::Role::LandingMark ? first.end() : first.address;
  const AddressRange inside{site + 1, site + isa::x86::kJumpSize};
  const AddressRange body = program[graph.function].range();
  if (inside.end > body.end) {
    const isa::Instruction& last = *std::ranges::prev(std::ranges::find_if(
        graph.instructions, [&](const auto& each) { return !body.contains(each.address); }));
    const uint64_t missing = inside.end - body.end;
    if (last.may_continue() || padding_after(program, body.end, missing) < missing)
      return std::nullopt;
  }
  if (!references.into(inside).empty()) return std::nullopt;
  const bool spans_instructions = std::ranges::any_of(
      std::span(graph.instructions).first(std::min<size_t>(graph.instructions.size(), 6)),
      [&](const isa::Instruction& each) { return inside.contains(each.address); });
  if (spans_instructions && has_inner_target(graph, inside) &&
      !is_closed(program, graph, references)) {
    return std::nullopt;
  }
  return site;
}

}  // namespace temper::rewrite
