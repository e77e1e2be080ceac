// Recognises the ways in which x86-64 code jumps through a table:
//
//   jmp [table + i*8]              mov r, [base + i*8]          movsxd r, [base + i*4]
//                                  jmp r                        add r, anchor
//                                                               jmp r
//
// The load must be in the jump's block. The base and anchor registers are often set far away,
// outside a loop, so every path back from the load is searched for what they hold.

#include <algorithm>

#include "cfg/table_shapes.h"
#include "isa/x86/effects.h"

namespace temper::cfg {
namespace {

using isa::x86::Effects;
using isa::x86::Gpr;
using isa::x86::mask_of;
using isa::x86::MemoryAddress;
using isa::x86::Verb;

constexpr uint8_t kBelow = 2;
constexpr uint8_t kBelowOrEqual = 6;
constexpr uint64_t kMostEntries = 1 << 20;
constexpr unsigned kMostStepsToBound = 48;

// The moment just before an instruction runs.
struct Point {
  BlockId block;
  uint32_t index;
};

struct Constant {
  std::optional<uint64_t> value;  // on some path
  bool on_every_path = true;
};

class Recognizer {
 public:
  Recognizer(const Program& program, const Graph& graph)
      : program_(program), graph_(graph), predecessors_(graph) {}

  std::optional<TableShape> shape_of(BlockId block) {
    const Point jump{block, end_of(block).index - 1};
    const isa::x86::Place operand = effects(jump.index).first;
    if (operand.is_memory()) return absolute_table(jump, operand.memory);
    if (!operand.is_register()) return std::nullopt;

    const std::optional<Point> source = last_write(jump, operand.gpr);
    if (!source) return std::nullopt;
    const Effects made = effects(source->index);
    if (made.first.bits != 64) return std::nullopt;
    std::optional<TableShape> shape;
    if (made.verb == Verb::Move && made.second.is_memory()) {
      shape = absolute_table(*source, made.second.memory);
    } else if (const auto sum = addends(made)) {
      shape = relative_table(*source, sum->first, sum->second);
      if (!shape) shape = relative_table(*source, sum->second, sum->first);
    }
    if (shape && is_read_between(*source, jump, operand.gpr)) shape->is_proven = false;
    return shape;
  }

 private:
  static std::optional<std::pair<Gpr, Gpr>> addends(const Effects& made) {
    if (made.verb == Verb::Add && made.second.is_register()) {
      return std::pair(made.first.gpr, made.second.gpr);
    }
    const MemoryAddress& sum = made.second.memory;
    if (made.verb != Verb::LoadAddress || sum.scale != 1 || sum.displacement != 0 ||
        sum.base == Gpr::None || sum.index == Gpr::None) {
      return std::nullopt;
    }
    return std::pair(sum.base, sum.index);
  }

  std::optional<TableShape> absolute_table(Point load, const MemoryAddress& memory) {
    if (memory.scale != 8) return std::nullopt;
    return indexed_table(load, memory, 8);
  }

  std::optional<TableShape> relative_table(Point sum, Gpr entry, Gpr anchor_register) {
    std::optional<Point> load = last_write(sum, entry);
    if (!load || effects(load->index).verb != Verb::SignExtend) return std::nullopt;
    bool is_private = !is_read_between(*load, sum, entry);
    // Unoptimised code loads first and extends afterwards.
    if (effects(load->index).second.is(entry)) {
      const Point extension = *load;
      load = last_write(extension, entry);
      if (!load || effects(load->index).verb != Verb::Move) return std::nullopt;
      is_private &= !is_read_between(*load, extension, entry);
    }
    const isa::x86::Place source = effects(load->index).second;
    if (!source.is_memory() || source.bits != 32) return std::nullopt;

    std::optional<TableShape> shape = indexed_table(*load, source.memory, 4);
    const Constant anchor = constant_at(sum, anchor_register);
    if (!shape || !anchor.value) return std::nullopt;
    shape->anchor = *anchor.value;
    shape->is_proven &= anchor.on_every_path && is_private;
    return shape;
  }

  std::optional<TableShape> indexed_table(Point load, MemoryAddress memory, uint8_t entry_size) {
    if (memory.index == Gpr::None) return std::nullopt;
    // Unoptimised code scales the index itself, and names it first.
    if (memory.scale == 1) std::swap(memory.base, memory.index);
    const Constant base = memory.base == Gpr::None ? Constant{0} : constant_at(load, memory.base);
    if (!base.value || (memory.scale != entry_size && memory.scale != 1)) return std::nullopt;

    TableShape shape{.load = load.index,
                     .address = *base.value + memory.displacement,
                     .entry_size = entry_size,
                     .is_proven = base.on_every_path && memory.index != Gpr::None};
    find_bound(load, memory.index, memory.scale == 1, shape);
    return shape;
  }

  // Walks back along the only path to the load, following the index through copies.
  void find_bound(Point point, Gpr index, bool is_scaled, TableShape& shape) {
    bool tracked = !is_scaled;
    uint16_t bits = 32;  // an index with higher bits set would lie gigabytes past any table
    uint64_t limit = 0;  // what a check that we have passed allows: 1 for <=, 0 for <
    bool after_check = false;
    for (unsigned step = 0; step < kMostStepsToBound; ++step) {
      if (point.index == graph_.blocks[point.block].first_instruction) {
        const auto edges = predecessors_.of(point.block);
        if (edges.size() != 1 || point.block == BlockId{}) return;
        const Edge& edge = graph_.edges[edges[0]];
        if (edge.kind == EdgeKind::Unwind) return;  // it leaves before the block's end
        point = end_of(edge.from);
        const isa::Instruction& branch = graph_.last_instruction(edge.from);
        if (branch.flow == isa::Flow::ConditionalJump) {
          const uint8_t holds = branch.condition ^ (edge.kind == EdgeKind::FallThrough ? 1 : 0);
          after_check = holds == kBelow || holds == kBelowOrEqual;
          limit = holds == kBelowOrEqual ? 1 : 0;
        }
      }
      if (graph_.instructions[--point.index].is_call()) return;
      const Effects earlier = effects(point.index);
      if (after_check && (earlier.writes & isa::x86::kStatusFlags) != 0) {
        after_check = false;
        const bool compares = earlier.verb == Verb::Compare || earlier.verb == Verb::Subtract;
        if (compares && earlier.second.is_immediate()) {
          const uint64_t count = unsigned_immediate(earlier) + limit;
          if (count > kMostEntries) return;
          const bool is_index = tracked && earlier.first.is(index);
          // Unoptimised code checks one copy of the index and reloads another.
          const bool may_be_index = !tracked && (is_scaled || earlier.first.is_memory() ||
                                                 earlier.verb == Verb::Subtract);
          if (is_index || may_be_index) shape.checked_count = count;
          if (is_index && earlier.verb == Verb::Compare && earlier.first.bits >= bits) {
            shape.proven_count = count;
          }
          if (is_index || !tracked) return;
        }
      }
      if (!tracked || (earlier.writes & mask_of(index)) == 0) continue;
      if (!earlier.first.is(index) || earlier.first.bits < 32) {
        tracked = false;
      } else if (earlier.verb == Verb::And && earlier.second.is_immediate()) {
        if (unsigned_immediate(earlier) >= kMostEntries) return;
        shape.proven_count = unsigned_immediate(earlier) + 1;
        tracked = false;
      } else if (earlier.verb == Verb::Move || earlier.verb == Verb::ZeroExtend) {
        if (earlier.second.bits == 8) shape.proven_count = 256;
        bits = std::min(bits, earlier.second.bits);
        tracked = earlier.second.is_register();
        index = earlier.second.gpr;
      } else {
        tracked = false;
      }
    }
  }

  static uint64_t unsigned_immediate(const Effects& effects) {
    const auto value = static_cast<uint64_t>(effects.second.immediate);
    return effects.first.bits < 64 ? value & ((uint64_t{1} << effects.first.bits) - 1) : value;
  }

  Constant constant_at(Point start, Gpr start_register) {
    Constant result;
    std::vector<std::pair<Point, Gpr>> pending{{start, start_register}};
    std::vector<uint16_t> searched(graph_.blocks.size());
    while (!pending.empty()) {
      const auto [point, gpr] = pending.back();
      pending.pop_back();
      if (const std::optional<Point> write = last_write(point, gpr)) {
        const Effects made = effects(write->index);
        const bool is_whole = made.first.is(gpr) && made.first.bits >= 32;
        std::optional<uint64_t> value;
        if (is_whole && made.verb == Verb::LoadAddress && made.second.is_memory() &&
            made.second.memory.is_constant() && made.first.bits == 64) {
          value = made.second.memory.displacement;
        } else if (is_whole && made.verb == Verb::Move && made.second.is_immediate()) {
          value = unsigned_immediate(made);
        } else if (made.verb == Verb::Move && made.second.is_register() && made.first.bits == 64) {
          pending.emplace_back(*write, made.second.gpr);
          continue;
        }
        // In position-independent code, a plain number is no address.
        if (made.verb == Verb::Move && program_.binary().is_position_independent()) value.reset();
        if (!result.value) result.value = value;
        if (!value || value != result.value) result.on_every_path = false;
        continue;
      }
      if (point.block == BlockId{}) result.on_every_path = false;
      for (const EdgeId id : predecessors_.of(point.block)) {
        const Edge& edge = graph_.edges[id];
        // An exception leaves from the middle of a block, with only callee-saved registers intact.
        if (edge.kind == EdgeKind::Unwind && ((mask_of(gpr) & isa::x86::kCallerSavedGprs) != 0 ||
                                              is_set_after_a_call(edge.from, gpr))) {
          result.on_every_path = false;
        }
        uint16_t& done = searched[support::index_of(edge.from)];
        if ((done & mask_of(gpr)) == 0) pending.emplace_back(end_of(edge.from), gpr);
        done |= mask_of(gpr);
      }
    }
    return result;
  }

  bool is_set_after_a_call(BlockId block, Gpr gpr) {
    const std::optional<Point> write = last_write(end_of(block), gpr);
    if (!write) return false;
    const auto before =
        graph_.instructions_of(block).first(write->index - graph_.blocks[block].first_instruction);
    return std::ranges::any_of(before, &isa::Instruction::is_call);
  }

  // Within the block. Code may keep a value in any register but the results across a call that
  // the compiler can see into; if the callee changed it, the original would be wrong too.
  std::optional<Point> last_write(Point point, Gpr gpr) {
    if (writes_.empty()) writes_.assign(graph_.instructions.size(), kNotDecoded);
    while (point.index-- > graph_.blocks[point.block].first_instruction) {
      isa::x86::RegisterMask& written = writes_[point.index];
      if (written == kNotDecoded) {
        written = effects(point.index).writes;
        if (graph_.instructions[point.index].is_call()) written |= isa::x86::kResultGprs;
      }
      if ((written & mask_of(gpr)) != 0) return point;
    }
    return std::nullopt;
  }

  bool is_read_between(Point from, Point to, Gpr gpr) {
    for (uint32_t index = from.index + 1; index < to.index; ++index) {
      if (graph_.instructions[index].is_call() || (effects(index).reads & mask_of(gpr)) != 0) {
        return true;
      }
    }
    return false;
  }

  Point end_of(BlockId block) const {
    return {block, graph_.blocks[block].first_instruction + graph_.blocks[block].instruction_count};
  }

  Effects effects(uint32_t index) const {
    const isa::Instruction& instruction = graph_.instructions[index];
    return isa::x86::effects_of(instruction, program_.binary().bytes_from(instruction.address));
  }

  static constexpr isa::x86::RegisterMask kNotDecoded = UINT32_MAX;

  const Program& program_;
  const Graph& graph_;
  Predecessors predecessors_;
  std::vector<isa::x86::RegisterMask> writes_;
};

}  // namespace

std::vector<std::optional<TableShape>> find_x86_table_shapes(const Program& program,
                                                             const Graph& graph,
                                                             std::span<const BlockId> blocks) {
  Recognizer recognizer(program, graph);
  std::vector<std::optional<TableShape>> shapes;
  shapes.reserve(blocks.size());
  for (const BlockId block : blocks) shapes.push_back(recognizer.shape_of(block));
  return shapes;
}

}  // namespace temper::cfg
