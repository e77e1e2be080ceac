#include "rewrite/obstacles.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>

#include "cfg/register_jumps.h"
#include "rewrite/references/first_use.h"
#include "unwind/frame_table.h"

namespace temper::rewrite {
namespace {

using isa::Instruction;
using Kind = Reference::Kind;
using support::AddressRange;
using support::Bytes;

bool starts_with(Bytes code, std::initializer_list<uint8_t> prefix) {
  return code.size() >= prefix.size() && std::equal(prefix.begin(), prefix.end(), code.begin());
}

uint64_t past_landing_mark(const elf::Binary& binary, uint64_t entry) {
  return starts_with(binary.bytes_from(entry), {0xf3, 0x0f, 0x1e, 0xfa}) ? entry + 4 : entry;
}

// Debuggers set breakpoints on these by address, and expect them to be hit.
bool is_debugger_hook(const elf::Symbol& symbol) {
  constexpr auto kHooks = std::to_array<std::string_view>(
      {"_dl_debug_state", "__jit_debug_register_code", "_Unwind_DebugHook", "__nptl_create_event",
       "__nptl_death_event"});
  return std::ranges::find(kHooks, symbol.name) != kHooks.end();
}

// With -fsplit-stack, the callee that grows the stack resumes one byte past its return address.
// Gold turns the check of the stack's limit into `stc` where the function calls ordinary code.
bool checks_split_stack(const cfg::Program& program, const cfg::Graph& graph) {
  constexpr size_t kInstructionsToSearch = 3;
  constexpr uint8_t kFsPrefix = 0x64;
  constexpr uint8_t kSetCarry = 0xf9;
  constexpr std::array<uint8_t, 5> kStackLimit{0x25, 0x70, 0, 0, 0};
  const auto start = std::span(graph.instructions)
                         .first(std::min(kInstructionsToSearch, graph.instructions.size()));
  return std::ranges::any_of(start, [&](const Instruction& instruction) {
    const auto bytes = program.binary().bytes_from(instruction.address).first(instruction.length);
    return bytes[0] == kSetCarry ||
           (bytes[0] == kFsPrefix && !std::ranges::search(bytes, kStackLimit).empty());
  });
}

// Whether the callee starts by popping, changing, returning or reading through its return address.
// Only assembly does, to find arguments after the call or data at a known distance from it.
bool depends_on_call_site(const elf::Binary& binary, uint64_t callee) {
  constexpr uint8_t kLoad = 0x8b;
  constexpr auto kChanges = std::to_array<uint8_t>({0x01, 0x81, 0x83, 0x87, 0xff});
  const uint64_t start = past_landing_mark(binary, callee);
  const Bytes code = binary.bytes_from(start);
  if (code.size() < 4) return false;
  if ((code[code[0] == 0x41 ? 1 : 0] & 0xf8) == 0x58) return true;  // pop
  const bool uses_top_of_stack =
      (code[0] & 0xfb) == 0x48 && (code[2] & 0xc7) == 0x04 && code[3] == 0x24;
  if (!uses_top_of_stack) return false;
  if (code[1] == kLoad) return first_use(binary, start) != Use::Unknown;
  return std::ranges::find(kChanges, code[1]) != kChanges.end();
}

// Assembly may give a table the type of a function. Unlike code, it has no unwind entry, and it
// lacks a proper end, holds zeros or branches to nowhere.
bool could_be_data(const cfg::Program& program, const cfg::Graph& graph) {
  const elf::Binary& binary = program.binary();
  const auto is_nonsense = [&](const Instruction& each) {
    const bool is_direct = each.is_direct_jump() || each.flow == isa::Flow::Call;
    return is_direct ? !binary.is_executable(each.target())
                     : starts_with(binary.bytes_from(each.address), {0, 0});
  };
  if (program.frames().find(program[graph.function].address)) return false;
  const Instruction& last = graph.last_instruction(graph.blocks.ids()[graph.blocks.size() - 1]);
  return last.flow == isa::Flow::Next || std::ranges::any_of(graph.instructions, is_nonsense);
}

// The linker marks the bounds of a section whose name is an identifier, and programs ask whether
// the program counter is between them.
bool is_in_marked_section(const elf::Binary& binary, uint64_t address) {
  const elf::Section* section = binary.section_at(address);
  return section != nullptr && std::ranges::all_of(section->name, [](char letter) {
           return absl::ascii_isalnum(letter) || letter == '_';
         });
}

// Whether a computed goto of the function could be what the address of `label` is for.
bool may_jump_to(const cfg::Graph& graph, std::span<const cfg::BlockId> jumping, uint64_t label) {
  return std::ranges::any_of(jumping, [&](cfg::BlockId id) {
    const cfg::JumpTable* table = graph.table_of(id);
    if (table == nullptr) return true;
    if (table->anchor == table->address) return false;  // only a switch has this form
    return !table->is_bounded() || table->anchor == label ||
           std::ranges::find(table->targets, label) != table->targets.end();
  });
}

// A guess may span several functions.
bool could_start_function(const cfg::Program& program, const cfg::Graph& graph, uint64_t address) {
  const std::optional<cfg::BlockId> block = graph.block_starting_at(address);
  if (!program[graph.function].is_guessed || !block || *block == cfg::BlockId{}) return false;
  const cfg::Block& before = graph.blocks[static_cast<cfg::BlockId>(support::index_of(*block) - 1)];
  return before.exits ||
         !graph.instructions[before.first_instruction + before.instruction_count - 1]
              .may_continue();
}

std::optional<std::string_view> reference_obstacle(const cfg::Program& program,
                                                   const cfg::Graph& graph, AddressRange code,
                                                   const References& references) {
  for (const Reference& reference : references.into(code)) {
    if (reference.kind == Kind::Runtime) return "may be a builtin of V8";
    if (reference.kind == Kind::Hook) return "has a patchable site";
    if (reference.kind == Kind::Access) return "is also read as data";
  }
  // An address that is not for a computed goto can only be for comparing with the program counter,
  // as fault handlers do. The address just past the end serves that too.
  const std::vector<cfg::BlockId> jumping = cfg::register_jumps(graph);
  const bool is_followed = program.function_containing(code.end).has_value();
  for (const Reference& reference :
       references.into({code.begin, code.end + (is_followed ? 0 : 1)})) {
    if (reference.kind != Kind::Address && reference.kind != Kind::Landmark) continue;
    if (reference.target != code.end && graph.instruction_at(reference.target) == nullptr) continue;
    if (could_start_function(program, graph, reference.target)) continue;
    if (reference.kind == Kind::Landmark || !may_jump_to(graph, jumping, reference.target)) {
      return "has an inner address that the program uses";
    }
  }
  return std::nullopt;
}

std::optional<std::string_view> unwind_obstacle(const cfg::Program& program, AddressRange code) {
  const std::optional<unwind::Fde> fde = program.frames().find(code.begin);
  // Lacking an entry, unwinders know the way back from a handler by its bytes: rt_sigreturn.
  const bool is_signal_frame = fde ? fde->cie->is_signal_frame
                                   : starts_with(program.binary().bytes_from(code.begin),
                                                 {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05});
  if (is_signal_frame) return "is a signal frame";
  if (fde && fde->cie->code_alignment != 1) return kImmovableUnwindRules;
  return std::nullopt;
}

std::optional<std::string_view> instruction_obstacle(const elf::Binary& binary,
                                                     const cfg::Graph& graph) {
  for (const Instruction& instruction : graph.instructions) {
    if (instruction.role == isa::Role::Immovable) return "has an instruction that cannot be moved";
    if (instruction.flow == isa::Flow::Call && depends_on_call_site(binary, instruction.target())) {
      return "calls code that depends on the return address";
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string_view> find_obstacle(const cfg::Program& program, const cfg::Graph& graph,
                                              const References& references) {
  const cfg::Function& function = program[graph.function];
  if (function.kind == cfg::FunctionKind::Fragment) return "is a fragment of an unknown function";
  if (graph.doubt != cfg::Doubt::None) return cfg::describe(graph.doubt);
  if (std::ranges::any_of(program.symbols(graph.function), is_debugger_hook)) {
    return "is a debugger's hook";
  }
  for (const cfg::FunctionId region : graph.regions) {
    const AddressRange code = program[region].range();
    if (const auto obstacle = reference_obstacle(program, graph, code, references)) return obstacle;
    if (const auto obstacle = unwind_obstacle(program, code)) return obstacle;
  }
  if (could_be_data(program, graph)) return "may be data";
  if (is_in_marked_section(program.binary(), function.address)) {
    return "lies in a section whose bounds the program can see";
  }
  if (checks_split_stack(program, graph)) return "uses a split stack";
  return instruction_obstacle(program.binary(), graph);
}

}  // namespace temper::rewrite
