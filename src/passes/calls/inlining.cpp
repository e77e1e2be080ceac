#include "passes/calls/inlining.h"

#include <algorithm>
#include <cmath>

#include "isa/x86/calls.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;
using isa::Flow;
using support::index_of;

// Below this share of its calls, a function's own copy goes with the cold code.
constexpr double kLeastHotShare = 0.002;

// What ran at all keeps a count, or it would be taken for cold.
uint64_t scaled(uint64_t count, double factor) {
  return static_cast<uint64_t>(std::ceil(static_cast<double>(count) * factor));
}

void scale(Block& block, double factor) {
  block.count = scaled(block.count, factor);
  for_each_successor(block, [&](Successor& each) { each.count = scaled(each.count, factor); });
}

bool ends_with(const Block& block, Flow flow) {
  return !block.ops.empty() && block.ops.back().instruction.flow == flow;
}

// Puts one guest into its host.
class Splice {
 public:
  Splice(Function& host, const Guest& guest, uint64_t site)
      : host_(host), guest_(guest), site_(site) {}

  // The guest returns to the host's caller, as the callee of a tail call does.
  BlockId replace_tail_call(uint64_t count) { return add_guest(count); }

  void replace_call(BlockId id, size_t position, const InliningScratch& scratch) {
    if (shorten_call(host_.blocks[id].ops, position)) return;
    const uint64_t count = host_.blocks[id].count;
    after_ = host_.split(id, position + 1);
    Op pop = host_.make_op(
        scratch.after == x86::Gpr::None ? x86::kDropReturnAddress : x86::encode_pop(scratch.after),
        site_);
    pop.stack_shift = x86::kPushSize;
    pop.ends_call = true;
    back_ = host_.add_block({.ops = {pop}, .branch = at(site_), .next = Successor{{after_}}});
    const BlockId entry = add_guest(count);
    for (uint32_t i = 0; i < guest_.blocks.size(); ++i) bring_back(BlockId{index_of(entry) + i});
    host_.blocks[back_].next->count = host_.blocks[back_].count;

    Block& head = host_.blocks[id];
    head.ops.pop_back();
    push_return_address(head.ops, scratch.before);
    head.branch = at(site_);
    head.branch_shift = x86::kPushSize;
    head.next->target = {entry};
  }

 private:
  static isa::Instruction at(uint64_t address) { return isa::Instruction{.address = address}; }

  void push_return_address(std::vector<Op>& ops, Scratch scratch) {
    const auto [gpr, is_spare] = scratch;
    if (!is_spare) ops.push_back(host_.make_op(x86::encode_save(gpr, -2 * x86::kPushSize), site_));
    ops.push_back(host_.make_op(x86::encode_load_address(gpr), site_, Link::Return));
    ops.back().instruction.distance = static_cast<int32_t>(back_);
    ops.push_back(host_.make_op(x86::encode_push(gpr), site_));
    if (is_spare) return;
    ops.push_back(host_.make_op(x86::encode_restore(gpr, -x86::kPushSize), site_));
    ops.back().stack_shift = x86::kPushSize;
  }

  // A function that only returns needs no frame, nor does one that only jumps to another.
  bool shorten_call(std::vector<Op>& ops, size_t position) {
    const Block& only = guest_.blocks.front();
    if (guest_.blocks.size() != 1 || only.taken) return false;
    if (only.ops.size() == 1 && ends_with(only, Flow::Return)) {
      ops.erase(ops.begin() + position);
      return true;
    }
    if (!only.ops.empty() || only.next->target.is_block() || only.next->count == 0) return false;
    ops[position] = host_.make_op(x86::kCall, site_, Link::Callee, only.next->target.address);
    return true;
  }

  // Returns its entry.
  BlockId add_guest(uint64_t count) {
    const double factor =
        static_cast<double>(count) / static_cast<double>(std::max<uint64_t>(guest_.entry_count, 1));
    const uint32_t first = host_.blocks.size();
    const auto move = [&](Target& target) {
      if (target.is_block()) target.block = BlockId{index_of(target.block) + first};
    };
    for (Block block : guest_.blocks) {
      scale(block, factor);
      for_each_successor(block, [&](Successor& successor) { move(successor.target); });
      for (Op& op : block.ops) {
        if (op.new_code != Op::kOriginalBytes) op.new_code += host_.new_code.size();
        if (op.link == Link::Return) op.instruction.distance += first;
        if (op.link == Link::Table) op.instruction.distance += host_.tables.size();
      }
      block.guest += host_.guests.size() + 1;
      host_.add_block(std::move(block));
    }
    for (const Table& table : guest_.tables) {
      std::ranges::for_each(host_.tables.emplace_back(table).entries, move);
    }
    host_.new_code.insert(host_.new_code.end(), guest_.new_code.begin(), guest_.new_code.end());
    host_.guests.insert(host_.guests.end(), guest_.functions.begin(), guest_.functions.end());
    for (const profile::CallCount& call : guest_.calls) {
      host_.calls.push_back({call.site, call.target, scaled(call.count, factor)});
    }
    return BlockId{first};
  }

  // Leads the ways out of the guest's frame back to the host. A return that no call matches would
  // be mispredicted, so a tail call that has run becomes a call.
  void bring_back(BlockId id) {
    if (Block& block = host_.blocks[id]; ends_with(block, Flow::Return)) {
      block.branch = at(block.ops.back().instruction.address);
      block.ops.pop_back();
      block.next = {{back_}, block.count};
      host_.blocks[back_].count += block.count;
    } else if (ends_with_indirect_tail_call(block)) {
      const Op jump = block.ops.back();
      block.ops.pop_back();
      block.branch = at(jump.instruction.address);
      const x86::Encoded call = x86::with_verb(
          x86::encoded_from(jump.instruction, host_.bytes_of(jump)), x86::IndirectVerb::Call);
      const Successor onward = call_from_host(
          block.count, jump.instruction.is_relative
                           ? host_.make_op(call, site_, jump.link, jump.instruction.target())
                           : host_.make_op(call, site_));
      host_.blocks[id].next = onward;
    } else if (block.branch.is_direct_jump()) {
      for (const auto arm : {&Block::taken, &Block::next}) {
        const std::optional<Successor> old = host_.blocks[id].*arm;
        if (!old || old->target.is_block() || old->count == 0) continue;
        const Successor onward = call_from_host(
            old->count, host_.make_op(x86::kCall, site_, Link::Callee, old->target.address));
        host_.blocks[id].*arm = onward;
      }
    }
  }

  bool ends_with_indirect_tail_call(const Block& block) const {
    return block.count != 0 && ends_with(block, Flow::IndirectJump) &&
           std::ranges::find(guest_.calls, block.ops.back().instruction.address,
                             &profile::CallCount::site) != guest_.calls.end();
  }

  Successor call_from_host(uint64_t count, const Op& call) {
    Op drop = host_.make_op(x86::kDropReturnAddress, site_);
    drop.stack_shift = x86::kPushSize;
    return {{host_.add_block({.ops = {drop, call},
                              .branch = at(site_),
                              .next = Successor{{after_}, count},
                              .count = count})},
            count};
  }

  Function& host_;
  const Guest& guest_;
  uint64_t site_;
  BlockId back_{};   // pops the return address
  BlockId after_{};  // what followed the call
};

void splice_guests(Function& function, const CallPlan& plan, const Guests& guests) {
  std::vector<std::pair<uint64_t, uint64_t>> removed;
  const auto guest_at = [&](uint64_t site, uint64_t target) -> const Guest* {
    const auto guest = plan.inlined_calls.contains(site) ? guests.find(target) : guests.end();
    if (guest == guests.end()) return nullptr;
    removed.emplace_back(site, target);
    return &guest->second;
  };
  for (const BlockId id : function.blocks.ids()) {
    if (function.blocks[id].count == 0) continue;
    for (const auto arm : {&Block::taken, &Block::next}) {
      const std::optional<Successor> old = function.blocks[id].*arm;
      const isa::Instruction jump = function.blocks[id].branch;
      if (!old || old->target.is_block() || !jump.is_direct_jump()) continue;
      if (old->target.address != jump.target()) continue;
      if (const Guest* guest = guest_at(jump.address, jump.target())) {
        const BlockId entry = Splice(function, *guest, jump.address).replace_tail_call(old->count);
        (function.blocks[id].*arm)->target = {entry};
      }
    }
    // From the end, so that what is split off has been seen.
    for (size_t position = function.blocks[id].ops.size(); position-- != 0;) {
      const isa::Instruction call = function.blocks[id].ops[position].instruction;
      if (call.flow != Flow::Call) continue;
      if (const Guest* guest = guest_at(call.address, call.target())) {
        Splice(function, *guest, call.address)
            .replace_call(id, position, plan.inlined_calls.at(call.address));
      }
    }
  }
  std::ranges::sort(removed);
  std::erase_if(function.calls, [&](const profile::CallCount& call) {
    return std::ranges::binary_search(removed, std::pair(call.site, call.target));
  });
}

// Jumps and returns vanish, and a named function needs some instruction for a breakpoint to be on.
void keep_a_first_instruction(Function& function) {
  std::vector<Op>& ops = function.blocks[function.entry()].ops;
  if (!ops.empty() && ops.front().instruction.role == isa::Role::LandingMark)
    ops.erase(ops.begin());
  const cfg::FunctionId id = function.graph.function;
  if ((ops.empty() || ops.front().instruction.ends_block()) &&
      !function.program.symbols(id).empty()) {
    ops.insert(ops.begin(), function.make_op(x86::kNop, function.program[id].address));
  }
}

}  // namespace

Guest make_guest(Function function, const BlockSet& kept, const CallPlan& plan,
                 const Guests& guests) {
  const cfg::Graph& graph = function.graph;
  for (const BlockId id : graph.blocks.ids()) {
    if (!kept[id]) function.blocks[id].count = 0;
  }
  keep_a_first_instruction(function);
  splice_guests(function, plan, guests);

  Guest guest{.entry_count = function.entry_count,
              .tables = std::move(function.tables),
              .new_code = std::move(function.new_code),
              .calls = std::move(function.calls),
              .functions = {graph.function}};
  guest.functions.insert(guest.functions.end(), function.guests.begin(), function.guests.end());
  support::IdVector<BlockId, BlockId> new_ids(function.blocks.size(), support::kNone<BlockId>);
  const auto reach = [&](Target& target) {
    if (!target.is_block()) return;
    const BlockId id = target.block;
    if (id < graph.blocks.next_id() && !kept[id]) {
      target = {.address = graph.blocks[id].address};
      return;
    }
    if (new_ids[id] == support::kNone<BlockId>) {
      new_ids[id] = BlockId{static_cast<uint32_t>(guest.blocks.size())};
      guest.blocks.push_back(std::move(function.blocks[id]));
    }
    target.block = new_ids[id];
  };
  Target entry{function.entry()};
  reach(entry);
  for (Table& table : guest.tables) std::ranges::for_each(table.entries, reach);
  for (size_t index = 0; index < guest.blocks.size(); ++index) {  // NOLINT: it grows
    Block block = std::move(guest.blocks[index]);
    for_each_successor(block, [&](Successor& successor) {
      const bool stayed = successor.target.is_block();
      reach(successor.target);
      if (stayed && !successor.target.is_block()) successor.count = 0;
    });
    for (Op& op : block.ops) {
      if (op.link != Link::Return) continue;
      Target back{static_cast<BlockId>(op.instruction.distance)};
      reach(back);
      op.instruction.distance = static_cast<int32_t>(back.block);
    }
    guest.blocks[index] = std::move(block);
  }
  return guest;
}

void inline_calls(Function& function, const CallPlan& plan, const Guests& guests) {
  const auto found = plan.remaining.find(function.graph.blocks.front().address);
  const double remaining = found == plan.remaining.end() ? 1 : found->second;
  if (remaining < 1) {
    const double factor = remaining < kLeastHotShare ? 0 : remaining;
    function.entry_count = scaled(function.entry_count, factor);
    for (Block& block : function.blocks) scale(block, factor);
    for (profile::CallCount& call : function.calls) call.count = scaled(call.count, factor);
  }
  if (remaining >= kLeastShareToInline) splice_guests(function, plan, guests);
}

}  // namespace temper::passes
