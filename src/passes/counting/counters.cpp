#include "passes/counting/counters.h"

#include <algorithm>

#include "isa/x86/decode.h"
#include "isa/x86/probes.h"
#include "passes/cleanup.h"
#include "passes/counting/placement.h"
#include "passes/counting/probe_writer.h"
#include "passes/jump_tables.h"
#include "passes/liveness.h"

namespace temper::passes {
namespace {

using isa::Flow;
using isa::x86::kIncrementFlags;
using Kind = CounterSite::Kind;

// An increment that goes before the instruction at `address`.
struct BodyCounter {
  BlockId block;
  uint64_t address;
  uint32_t slot;
  bool keeps_flags;
};

class Instrumenter {
 public:
  Instrumenter(Function& function, const CallFacts& facts, const runtime::Config& routines)
      : function_(function),
        graph_(function.graph),
        facts_(facts),
        shares_flags_(facts.shares_flags(graph_)),
        liveness_(function.program, graph_, shares_flags_ ? isa::x86::kStatusFlags : 0),
        probes_(function, routines) {}

  profile::FlowMap run(bool mispredicts) {
    copy_jump_tables(function_);
    remove_padding(function_);
    find_dispatches();
    CounterPlacement placement = place_counters(
        function_.program, graph_, facts_, [&](BlockId id) { return dispatch_of_.contains(id); });
    profile::FlowMap& map = placement.map;

    std::vector<BodyCounter> in_bodies;
    std::vector<std::pair<CounterSite, uint32_t>> on_edges;
    uint32_t slot = 0;
    for (size_t arc = 0; arc < map.arcs.size(); ++arc) {
      if (!map.arcs[arc].is_counted) continue;
      const CounterSite& site = placement.sites[arc];
      site.kind == Kind::Body ? in_bodies.push_back(place_in_body(site, slot++))
                              : void(on_edges.emplace_back(site, slot++));
    }
    for (const profile::Transfer& transfer : map.transfers) {
      if (transfer.to == profile::Transfer::kIndirect) target_slots_[transfer.from] = slot++;
    }
    std::span<const BodyCounter> remaining = in_bodies;
    for (const BlockId id : function_.blocks.ids()) add_to_body(id, remaining);
    for (const BlockId id : graph_.blocks.ids()) {
      const isa::Instruction& last = graph_.last_instruction(id);
      if (!mispredicts || last.flow != Flow::ConditionalJump ||
          last.condition == isa::x86::kCounterCondition)
        continue;
      probes_.predict(function_.blocks[id].ops, last, slot + 2 * map.predicted.size());
      map.predicted.push_back(last.address);
    }
    for (const auto& [site, edge_slot] : on_edges) add_to_edge(site, edge_slot);
    arrange_blocks();
    return std::move(map);
  }

 private:
  static Op* table_load_in(Block& block) {
    const auto load = std::ranges::find(block.ops, Link::Table, &Op::link);
    return load == block.ops.end() ? nullptr : &*load;
  }

  // Each jump gets a table to itself, so that its edges can be told from another's.
  void find_dispatches() {
    if (function_.tables.empty()) return;
    const std::vector<Table> shared = std::exchange(function_.tables, {});
    for (const BlockId id : function_.blocks.ids()) {
      Op* load = table_load_in(function_.blocks[id]);
      if (load == nullptr) continue;
      dispatch_of_[*graph_.block_containing(load->instruction.address)] = id;
      function_.tables.push_back(shared[load->instruction.distance]);
      load->instruction.distance = static_cast<int32_t>(function_.tables.size() - 1);
    }
  }

  BodyCounter place_in_body(const CounterSite& site, uint32_t slot) {
    uint32_t first = site.first;
    uint32_t last = site.last;
    if (dispatch_of_.contains(site.block)) last = std::min(last, graph_.table_of(site.block)->load);
    if (first < last && graph_.instructions[first].role == isa::Role::LandingMark) ++first;
    for (uint32_t index = first; index <= last; ++index) {
      if (!liveness_.is_live(site.block, index, kIncrementFlags)) {
        return {site.block, graph_.instructions[index].address, slot, false};
      }
    }
    return {site.block, graph_.instructions[first].address, slot, true};
  }

  // `counters` starts with the block's own, in order, and loses them.
  void add_to_body(BlockId id, std::span<const BodyCounter>& counters) {
    Block& block = function_.blocks[id];
    const bool jumps_through_copy = table_load_in(block) != nullptr;
    std::vector<Op> ops;
    ops.reserve(block.ops.size() + 2);
    const auto add_counters_up_to = [&](uint64_t address) {
      for (; !counters.empty() && counters[0].block == id && counters[0].address <= address;
           counters = counters.subspan(1)) {
        probes_.increment(ops, counters[0].address, counters[0].slot, counters[0].keeps_flags);
      }
    };
    for (const Op& op : block.ops) {
      const isa::Instruction& instruction = op.instruction;
      add_counters_up_to(instruction.address);
      if (instruction.flow == Flow::IndirectCall ||
          (instruction.flow == Flow::IndirectJump && !jumps_through_copy)) {
        probes_.count_target(ops, instruction, target_slots_.at(instruction.address));
      }
      ops.push_back(op);
      if (op.new_code != Op::kOriginalBytes) continue;
      if (instruction.is_call()) {
        if (facts_.may_fork(instruction)) probes_.check_process(ops, instruction);
      } else if (facts_.interrupts_flow(instruction)) {
        probes_.check_thread(ops, instruction.address);
      }
    }
    add_counters_up_to(UINT64_MAX);
    block.ops = std::move(ops);
  }

  void add_to_edge(const CounterSite& site, uint32_t slot) {
    const bool keeps_flags = site.to == support::kNone<BlockId>
                                 ? shares_flags_
                                 : liveness_.is_live_on_entry(site.to, kIncrementFlags);
    const uint64_t origin = function_.blocks[site.block].branch.address;
    if (site.kind == Kind::Next && !function_.blocks[site.block].taken) {
      return probes_.increment(function_.blocks[site.block].ops, origin, slot, keeps_flags);
    }
    const BlockId detour = function_.blocks.next_id();
    Block counting{.branch = isa::Instruction{.address = origin},
                   .region = function_.blocks[site.block].region};
    probes_.increment(counting.ops, origin, slot, keeps_flags);
    if (site.kind == Kind::Table) {
      counting.next = Successor{redirect_table(site, detour)};
    } else {
      Block& source = function_.blocks[site.block];
      counting.next =
          std::exchange(site.kind == Kind::Taken ? source.taken : source.next, Successor{{detour}});
    }
    if (site.kind == Kind::Next) {
      follower_of_[site.block] = function_.blocks.add(std::move(counting));
    } else {
      function_.add_block(std::move(counting));
    }
  }

  // Returns where the entries led before.
  Target redirect_table(const CounterSite& site, BlockId detour) {
    Block& dispatch = function_.blocks[dispatch_of_.at(site.block)];
    Table& table = function_.tables[table_load_in(dispatch)->instruction.distance];
    const std::vector<uint64_t>& originals = graph_.table_of(site.block)->targets;
    Target before;
    for (size_t index = 0; index < originals.size(); ++index) {
      if (originals[index] == graph_.blocks[site.to].address)
        before = std::exchange(table.entries[index], {detour});
    }
    dispatch.indirect.push_back({{detour}});
    return before;
  }

  // Only a caller that is not itself counted can bring a new thread or process, so other copies
  // call past the check.
  void arrange_blocks() {
    const uint64_t entry = graph_.blocks.front().address;
    Block check{.branch = isa::Instruction{.address = entry},
                .next = Successor{{function_.entry()}}};
    probes_.check_thread(check.ops, entry);
    function_.direct_entry = function_.entry();
    for (const auto& [head, dispatch] : dispatch_of_) {
      if (head != dispatch) follower_of_[head] = dispatch;
    }
    std::vector<BlockId> order{function_.blocks.add(std::move(check))};
    for (Part& part : function_.parts) {
      for (const BlockId id : part.blocks) {
        const bool is_guarded_dispatch = support::index_of(id) >= graph_.blocks.size() &&
                                         table_load_in(function_.blocks[id]) != nullptr;
        if (!is_guarded_dispatch) order.push_back(id);
        if (const auto follower = follower_of_.find(id); follower != follower_of_.end())
          order.push_back(follower->second);
      }
      part.blocks = std::exchange(order, {});
      part.is_hot = &part == &function_.parts.front();
    }
  }

  Function& function_;
  const cfg::Graph& graph_;
  const CallFacts& facts_;
  bool shares_flags_;
  Liveness liveness_;
  ProbeWriter probes_;
  // By the graph's block: the one that now ends with its jump through a copied table.
  absl::flat_hash_map<BlockId, BlockId> dispatch_of_;
  absl::flat_hash_map<BlockId, BlockId> follower_of_;
  absl::flat_hash_map<uint64_t, uint32_t> target_slots_;  // by indirect branch
};

}  // namespace

profile::FlowMap add_counters(Function& function, const CallFacts& facts,
                              const runtime::Config& routines, bool mispredicts) {
  return Instrumenter(function, facts, routines).run(mispredicts);
}

}  // namespace temper::passes
