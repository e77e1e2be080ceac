#include "rewrite/copy.h"

#include <utility>

#include "isa/x86/decode.h"
#include "rewrite/relaxation.h"

namespace temper::rewrite {
namespace {

namespace x86 = isa::x86;
using passes::Link;

Label label_of(passes::Target target, const Plan& plan) {
  if (!target.is_block()) return {target.address};
  return {plan[target.block].offset, plan[target.block].part};
}

class PartEmitter {
 public:
  PartEmitter(const passes::Function& function, const Plan& plan, const Unwinding& unwinding)
      : function_(function), plan_(plan), unwinding_(unwinding) {
    if (unwinding.rules) state_ = unwinding.rules->initial;
  }

  CodePart emit(const passes::Part& part) && {
    const PlannedBlock& last = plan_[part.blocks.back()];
    code_.reserve(last.offset + last.body_size + last.jumps[0].size + last.jumps[1].size);
    for (const passes::BlockId id : part.blocks) {
      const passes::Block& block = function_.blocks[id];
      guest_ = block.guest;
      if (const size_t padding = plan_[id].offset - code_.size(); padding != 0) {
        describe(block.origin(),
                 block.ops.empty() ? block.branch_shift : block.ops.front().stack_shift, true);
        x86::write_padding(code_, padding);
      }
      for (const passes::Op& op : block.ops) emit_op(op);
      for (const PlannedJump& jump : plan_[id].used_jumps()) {
        emit_jump(block, jump, plan_[id].part, &jump == plan_[id].jumps.data());
      }
    }
    end_call_site();
    part_.code = code_.release();
    part_.fixups.shrink_to_fit();
    part_.origins.shrink_to_fit();
    part_.cie = unwinding_.rules ? unwinding_.rules->cie : nullptr;
    part_.frame_instructions = frame_.release();
    part_.region = function_.blocks[part.blocks.front()].region;
    part_.alignment = part.alignment;
    part_.is_hot = part.is_hot;
    return std::move(part_);
  }

 private:
  void emit_op(const passes::Op& op) {
    const isa::Instruction& instruction = op.instruction;
    describe(instruction.address, op.stack_shift, op.new_code != passes::Op::kOriginalBytes);
    if (op.is_lockable) part_.lockable_offsets.push_back(code_.size());
    if (op.link != Link::None) add_fixup(op);
    const support::Bytes bytes = function_.bytes_of(op);
    if (!op.ends_call) return code_.bytes(bytes);
    code_.bytes(bytes.first(bytes.size() - 1));
    describe(instruction.address, 0, true);
    code_.u8(bytes.back());
  }

  void add_fixup(const passes::Op& op) {
    const isa::Instruction& instruction = op.instruction;
    const bool is_address = passes::is_to_original_address(op.link);
    Fixup fixup{
        .offset = static_cast<uint32_t>(code_.size() + instruction.field_offset),
        .link = op.link,
        .distance_to_end = static_cast<uint8_t>(instruction.length - instruction.field_offset),
        .target = is_address ? instruction.target() : instruction.distance};
    if (op.link == Link::Return) {
      const auto back = static_cast<passes::BlockId>(instruction.distance);
      fixup.link = Link::None;
      fixup.part = plan_[back].part;
      fixup.target = plan_[back].offset + function_.blocks[back].ops.front().instruction.length;
    }
    part_.fixups.push_back(fixup);
  }

  void emit_jump(const passes::Block& block, const PlannedJump& jump, uint16_t own_part,
                 bool is_first) {
    describe(block.branch.address, block.branch_shift,
             !is_first || jump.size != block.branch.length);
    if (jump.condition == x86::kCounterCondition) {
      x86::write_counter_jump(code_, function_.bytes_of({block.branch}));
    } else if (jump.condition) {
      x86::write_conditional_jump(code_, *jump.condition, jump.is_short);
    } else {
      x86::write_jump(code_, jump.is_short);
    }
    const Label target = label_of(jump.target, plan_);
    const auto end = static_cast<uint32_t>(code_.size());
    if (jump.is_short) {
      code_.patch<uint8_t>(end - 1, target.offset - end);
    } else if (target.part == own_part) {
      code_.patch<uint32_t>(end - 4, target.offset - end);
    } else {
      const Link link = jump.target.is_block() ? Link::None : Link::Callee;
      part_.fixups.push_back({end - 4, link, 4, static_cast<uint16_t>(target.part), target.offset});
    }
  }

  // Gives the code that comes next the unwind rules and call site of the original at `origin`.
  void describe(uint64_t origin, uint16_t stack_shift, bool is_made_up) {
    note_origin(origin, is_made_up);
    if (!unwinding_.rules) return;
    if (!row_.contains(origin) || stack_shift != stack_shift_) {
      stack_shift_ = stack_shift;
      row_ = unwinding_.rules->extent_of_row_at(origin);
      const unwind::FrameState state = unwinding_.state_at(origin, stack_shift);
      if (state != state_) {
        unwind::encode_advance(frame_, code_.size() - std::exchange(described_, code_.size()));
        unwinding_.rules->encode_change(frame_, std::exchange(state_, state), state);
      }
    }
    if (!unwinding_.exceptions || (site_ != nullptr && site_->code.contains(origin))) return;
    const unwind::CallSite* site = unwinding_.exceptions->site_at(origin);
    if (site == site_) return;
    end_call_site();
    site_ = site;
    if (site == nullptr) return;
    part_.call_sites.push_back(
        {.begin = static_cast<uint32_t>(code_.size()), .action = site->action});
    if (site->landing_pad == 0) return;
    part_.call_sites.back().landing_pad = label_of(function_.target_at(site->landing_pad), plan_);
  }

  void note_origin(uint64_t address, bool is_made_up) {
    const Origin here{static_cast<uint32_t>(code_.size()),
                      static_cast<int32_t>(address - function_.graph.blocks.front().address),
                      is_made_up, guest_};
    std::vector<Origin>& origins = part_.origins;
    if (!origins.empty() && origins.back().offset == here.offset) origins.pop_back();
    const bool continues = !origins.empty() && origins.back().is_made_up == is_made_up &&
                           origins.back().guest == guest_ &&
                           static_cast<uint32_t>(here.distance - origins.back().distance) ==
                               (is_made_up ? 0 : here.offset - origins.back().offset);
    if (!continues) origins.push_back(here);
  }

  void end_call_site() {
    if (site_ == nullptr) return;
    part_.call_sites.back().end = code_.size();
    if (part_.call_sites.back().begin == code_.size()) part_.call_sites.pop_back();
  }

  const passes::Function& function_;
  const Plan& plan_;
  const Unwinding& unwinding_;
  CodePart part_;
  support::Writer code_;
  support::Writer frame_;
  unwind::FrameState state_;
  support::AddressRange row_;  // of the original, with `state_` throughout
  size_t described_ = 0;       // where `state_` took effect
  uint16_t stack_shift_ = 0;
  uint16_t guest_ = 0;
  const unwind::CallSite* site_ = nullptr;
};

}  // namespace

Copy assemble(const passes::Function& function, std::span<const Unwinding> regions) {
  const Plan plan = plan_jumps(function);
  Copy copy{function.graph.function};
  if (function.direct_entry) copy.direct_entry = plan[*function.direct_entry].offset;
  for (const passes::Part& part : function.parts) {
    const Unwinding& unwinding = regions[function.blocks[part.blocks.front()].region];
    copy.parts.push_back(PartEmitter(function, plan, unwinding).emit(part));
  }
  for (const passes::Table& table : function.tables) {
    copy.tables.push_back({table.original, table.anchor, table.entry_size});
    for (const passes::Target entry : table.entries) {
      copy.tables.back().entries.push_back(label_of(entry, plan));
    }
  }
  for (const Unwinding& unwinding : regions) {
    auto& table = copy.exception_tables.emplace_back(unwinding.exceptions);
    if (table) table->call_sites = std::vector<unwind::CallSite>();
  }
  copy.guests = function.guests;
  return copy;
}

}  // namespace temper::rewrite
