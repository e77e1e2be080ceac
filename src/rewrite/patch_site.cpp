// Who can still reach a function's original body, and so whether its entry may be overwritten.

#include <algorithm>

#include "cfg/register_jumps.h"
#include "isa/decode.h"
#include "isa/x86/encode.h"
#include "rewrite/obstacles.h"
#include "unwind/frame_rules.h"

namespace temper::rewrite {
namespace {

using isa::Instruction;
using support::AddressRange;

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

bool has_room(const cfg::Program& program, const cfg::Graph& graph, uint64_t patch_end) {
  const AddressRange body = program[graph.function].range();
  if (patch_end <= body.end) return true;
  const Instruction& last = *std::ranges::prev(std::ranges::find_if(
      graph.instructions, [&](const Instruction& each) { return !body.contains(each.address); }));
  const uint64_t missing = patch_end - body.end;
  return !last.may_continue() && padding_after(program, body.end, missing) >= missing;
}

bool has_unknown_targets(const cfg::Graph& graph, cfg::BlockId id) {
  const cfg::JumpTable* table = graph.table_of(id);
  return table == nullptr || !table->is_proven || !table->is_bounded();
}

bool has_known_target_in(const cfg::Graph& graph, AddressRange inside) {
  // A block that follows a return or jump has some way in, whether or not it was found.
  for (const cfg::BlockId id : graph.blocks.ids()) {
    const auto next = static_cast<cfg::BlockId>(support::index_of(id) + 1);
    if (next == graph.blocks.next_id() || !inside.contains(graph.blocks[next].address)) break;
    if (!graph.last_instruction(id).may_continue()) return true;
  }
  return std::ranges::any_of(graph.edges, [&](const cfg::Edge& edge) {
    return edge.kind != cfg::EdgeKind::FallThrough &&
           inside.contains(graph.blocks[edge.to].address);
  });
}

// Whether a jump that is not understood looks like one within the function, and not a tail call.
bool has_hidden_labels(const cfg::Program& program, const cfg::Graph& graph,
                       const References& references) {
  if (!references.into(program[graph.function].range()).empty()) return true;
  const cfg::Predecessors predecessors(graph);
  for (const cfg::BlockId id : graph.blocks.ids()) {
    if (id != cfg::BlockId{} && predecessors.of(id).empty()) return true;
  }
  return false;
}

// Such a jump can lead to any instruction that has the same frame, which rules out most prologues.
bool may_have_hidden_target(const cfg::Program& program, const cfg::Graph& graph,
                            std::span<const Instruction> covered, const References& references) {
  std::vector<uint64_t> jumps;
  for (const cfg::BlockId id : cfg::register_jumps(graph)) {
    if (has_unknown_targets(graph, id)) jumps.push_back(graph.last_instruction(id).address);
  }
  if (jumps.empty() || !has_hidden_labels(program, graph, references)) return false;
  const std::optional<unwind::Fde> fde = program.frames().find(covered.front().address);
  const auto rules = fde ? unwind::read_frame_rules(*fde) : std::nullopt;
  if (!rules) return true;
  const auto frame_at = [&](uint64_t address) {
    const unwind::FrameState state = rules->state_at(address);
    return std::pair(state.cfa_register, state.cfa_offset);
  };
  return std::ranges::any_of(jumps, [&](uint64_t jump) {
    return std::ranges::any_of(covered, [&](const Instruction& each) {
      return fde->code.contains(jump) && frame_at(each.address) == frame_at(jump);
    });
  });
}

// A copy goes on in the original if a table keeps its entries, if a handler steps over a trap, or
// if a call comes back that was thought not to.
bool may_fall_back(const cfg::Graph& graph) {
  return !graph.tables.empty() || std::ranges::any_of(graph.blocks, [&](const cfg::Block& block) {
    const Instruction& last =
        graph.instructions[block.first_instruction + block.instruction_count - 1];
    return block.exits && (last.is_call() || last.flow == isa::Flow::Trap);
  });
}

}  // namespace

bool is_closed(const cfg::Program& program, const cfg::Graph& graph, const References& references) {
  // A guess may span several functions, and an immediate anywhere may be the address of one.
  if (program[graph.function].is_guessed && !program.binary().is_position_independent())
    return false;
  const auto is_entered = [&](cfg::FunctionId region) {
    return !references.into(program[region].range()).empty();
  };
  const auto is_open = [&](cfg::BlockId id) { return has_unknown_targets(graph, id); };
  return std::ranges::none_of(graph.regions, is_entered) &&
         std::ranges::none_of(cfg::register_jumps(graph), is_open);
}

std::optional<uint64_t> find_patch_site(const cfg::Program& program, const cfg::Graph& graph,
                                        const References& references) {
  const cfg::Function& function = program[graph.function];
  if (function.is_guessed && !references.bears_out(function)) return std::nullopt;
  const Instruction& first = graph.instructions.front();
  const uint64_t site = first.role == isa::Role::LandingMark ? first.end() : first.address;
  const AddressRange inside{site + 1, site + isa::x86::kJumpSize};
  if (!has_room(program, graph, inside.end) || !references.into(inside).empty())
    return std::nullopt;

  const auto is_inside = [&](const Instruction& each) { return inside.contains(each.address); };
  const auto start =
      std::span(graph.instructions).first(std::min<size_t>(graph.instructions.size(), 6));
  const auto begin = std::ranges::find_if(start, is_inside);
  const std::span covered(begin, std::find_if_not(begin, start.end(), is_inside));
  if (covered.empty()) return site;
  if (has_known_target_in(graph, {first.address + 1, inside.end}) &&
      (may_fall_back(graph) || !is_closed(program, graph, references))) {
    return std::nullopt;
  }
  if (may_have_hidden_target(program, graph, covered, references)) return std::nullopt;
  return site;
}

}  // namespace temper::rewrite
