// The program's own table is never changed, since other code may read it. The copy's load gets a
// larger displacement instead, which takes it from the old table to the new one, so the base
// register keeps its value:
//
//   movsxd rax, [rdx + rax*4]    becomes    movsxd rax, [rdx + rax*4 + (new - old)]
//
// Where no bound on the index is proven, the copy checks it, and sends an index beyond the entries
// that were found to the unchanged instructions and their old table.

#include "passes/jump_tables.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "cfg/register_jumps.h"
#include "passes/liveness.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;
using x86::Gpr;

class TableCopier {
 public:
  explicit TableCopier(Function& function)
      : function_(function),
        graph_(function.graph),
        // A callee reads rax only as its count of vector arguments, which is never a label.
        liveness_(function.program, graph_, x86::kAllGprs & ~x86::mask_of(Gpr::Rax),
                  x86::kResultGprs) {
    if (cfg::register_jumps(graph_).size() > graph_.tables.size()) {
      own_reads_.emplace(function.program, graph_, 0);
    }
  }

  void copy(BlockId id, const cfg::JumpTable& table) {
    const size_t load = table.load - graph_.blocks[id].first_instruction;
    const x86::Effects loading = effects(table.load);
    const bool needs_sum =
        table.entry_size == 8 && function_.program.binary().is_position_independent();
    const bool changes_flags = !table.is_bounded() || needs_sum;
    if (!table.is_proven ||
        (changes_flags && liveness_.is_live(id, table.load, x86::kStatusFlags))) {
      function_.blocks[id].indirect.clear();
      return;
    }
    const x86::MemoryAddress slot =
        (table.load == table.jump ? loading.first : loading.second).memory;
    if (!table.is_bounded()) id = add_bound_check(id, load, table, slot);

    Table copy{table.address, table.anchor, table.entry_size};
    for (const uint64_t target : table.targets) copy.entries.push_back(function_.target_at(target));
    std::vector<Op> ops = std::move(function_.blocks[id].ops);
    const size_t at = ops.size() - 1 - (table.jump - table.load);
    const uint64_t origin = ops[at].instruction.address;
    const uint64_t jump_origin = ops.back().instruction.address;
    const Gpr carrier = effects(table.jump).first.gpr;
    x86::Encoded new_load = x86::widen_displacement(function_.bytes_of(ops[at]));

    if (needs_sum) {
      // Absolute entries would need relocations, so these are relative to the base register.
      copy.anchor = table.address - slot.displacement;
      if (carrier == Gpr::None || carrier == slot.base) {
        new_load = x86::encode_add_from(slot.base, slot);
      } else {
        const Op sum = function_.make_op(x86::encode_sum(carrier, slot.base), origin);
        ops.insert(ops.begin() + at + 1, sum);
      }
    }
    if (needs_sum && carrier == Gpr::None) {
      ops.push_back(function_.make_op(x86::encode_untracked_jump(slot.base), jump_origin));
      restore_at_targets(id, copy, table, slot.base, copy.anchor);
    } else if (carrier != Gpr::None && restore_at_targets(id, copy, table, carrier, std::nullopt)) {
      ops.back() = function_.make_op(x86::encode_untracked_jump(carrier), jump_origin);
    }
    ops[at] = function_.make_op(new_load, origin, Link::Table);
    ops[at].instruction.distance = add_table(std::move(copy));
    function_.blocks[id].ops = std::move(ops);
  }

 private:
  // Splits the block before the load, and returns the half that holds it.
  BlockId add_bound_check(BlockId id, size_t load, const cfg::JumpTable& table,
                          const x86::MemoryAddress& slot) {
    const BlockId dispatch = function_.split(id, load);
    const Block& model = function_.blocks[dispatch];
    const uint64_t origin = model.origin();
    const BlockId fallback =
        function_.add_block({.ops = model.ops, .branch = model.branch, .region = model.region});
    const bool is_scaled = slot.scale == 1;
    const auto limit =
        static_cast<int32_t>(table.targets.size() * (is_scaled ? table.entry_size : 1));
    Block& head = function_.blocks[id];
    head.ops.push_back(
        function_.make_op(x86::encode_compare(is_scaled ? slot.base : slot.index, limit), origin));
    head.branch = isa::Instruction{
        .address = origin, .flow = isa::Flow::ConditionalJump, .condition = x86::kAboveOrEqual};
    head.taken = Successor{{fallback}};
    return dispatch;
  }

  // A computed goto leaves the label's address in a register, where the program could look at it.
  // Where it might, the entry leads to a block that puts `value`, or the original label, there.
  bool restore_at_targets(BlockId dispatch, Table& copy, const cfg::JumpTable& table, Gpr gpr,
                          std::optional<uint64_t> value) {
    absl::flat_hash_map<BlockId, BlockId> detours;
    for (size_t i = 0; i < copy.entries.size(); ++i) {
      Target& entry = copy.entries[i];
      if (!value && !(entry.is_block() && may_read(table, entry.block, gpr))) continue;
      const BlockId detour =
          restoring_block(dispatch, entry, gpr, value.value_or(table.targets[i]));
      detours[entry.block] = detour;
      entry = {detour};
    }
    for (Successor& successor : function_.blocks[dispatch].indirect) {
      const auto detour = detours.find(successor.target.block);
      if (detour == detours.end()) continue;
      successor.target = {detour->second};
      Block& block = function_.blocks[detour->second];
      block.count += successor.count;
      block.next->count = block.count;
    }
    if (const auto outside = detours.find(support::kNone<BlockId>); outside != detours.end()) {
      for (const Target& entry : copy.entries) add_successor_if_new(dispatch, entry);
    }
    return !detours.empty();
  }

  // A compiler's switch has no use for the address of a case. Assembly does, as the base of a
  // second jump.
  bool may_read(const cfg::JumpTable& table, BlockId target, Gpr gpr) {
    if (table.anchor != table.address) return liveness_.is_live_on_entry(target, x86::mask_of(gpr));
    return own_reads_ && own_reads_->is_live_on_entry(target, x86::mask_of(gpr));
  }

  void add_successor_if_new(BlockId dispatch, Target target) {
    std::vector<Successor>& successors = function_.blocks[dispatch].indirect;
    if (std::ranges::find(successors, target, &Successor::target) == successors.end()) {
      successors.push_back({target});
    }
  }

  BlockId restoring_block(BlockId dispatch, Target target, Gpr gpr, uint64_t value) {
    const auto [known, is_new] = restoring_.try_emplace({target.block, target.address, gpr, value});
    if (!is_new) return known->second;
    const Block& model = function_.blocks[target.is_block() ? target.block : dispatch];
    const uint64_t origin =
        target.is_block() ? graph_.blocks[target.block].address : model.branch.address;
    const Op restore =
        function_.make_op(x86::encode_load_address(gpr), origin, Link::Original, value);
    return known->second = function_.add_block({.ops = {restore},
                                                .branch = isa::Instruction{.address = origin},
                                                .next = Successor{target},
                                                .region = model.region});
  }

  // An interpreter dispatches through one table from many places.
  int32_t add_table(Table table) {
    std::vector<Table>& tables = function_.tables;
    const auto index = std::ranges::find(tables, table) - tables.begin();
    if (index == std::ssize(tables)) tables.push_back(std::move(table));
    return static_cast<int32_t>(index);
  }

  x86::Effects effects(uint32_t index) const {
    const isa::Instruction& instruction = graph_.instructions[index];
    return x86::effects_of(instruction, function_.program.binary().bytes_from(instruction.address));
  }

  Function& function_;
  const cfg::Graph& graph_;
  Liveness liveness_;
  std::optional<Liveness> own_reads_;
  absl::flat_hash_map<std::tuple<BlockId, uint64_t, Gpr, uint64_t>, BlockId> restoring_;
};

}  // namespace

void copy_jump_tables(Function& function) {
  const cfg::Graph& graph = function.graph;
  if (graph.tables.empty()) return;
  TableCopier copier(function);
  for (const cfg::JumpTable& table : graph.tables) {
    copier.copy(*graph.block_containing(graph.instructions[table.jump].address), table);
  }
}

}  // namespace temper::passes
