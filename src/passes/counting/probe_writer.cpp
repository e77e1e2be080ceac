#include "passes/counting/probe_writer.h"

#include "isa/x86/probes.h"

namespace temper::passes {

namespace x86 = isa::x86;
using x86::kPushSize;
using x86::kRedZone;

Op& ProbeWriter::add(std::vector<Op>& ops, const x86::Encoded& code, uint64_t origin,
                     uint16_t stack_shift, Link link, int32_t distance) {
  Op& op = ops.emplace_back(function_.make_op(code, origin, link));
  op.instruction.distance = distance;
  op.stack_shift = stack_shift;
  return op;
}

void ProbeWriter::increment(std::vector<Op>& ops, uint64_t origin, uint32_t slot, bool keep_flags) {
  const uint16_t shift = keep_flags ? kRedZone + kPushSize : 0;
  if (keep_flags) {
    add(ops, x86::kSkipRedZone, origin, 0);
    add(ops, x86::kPushFlags, origin, kRedZone);
  }
  add(ops, x86::kIncrement, origin, shift, Link::Data, slot * sizeof(uint64_t)).is_lockable = true;
  if (keep_flags) {
    add(ops, x86::kPopFlags, origin, shift);
    add(ops, x86::kReenterRedZone, origin, kRedZone);
  }
}

void ProbeWriter::check_thread(std::vector<Op>& ops, uint64_t origin) {
  add(ops, x86::kSkipRedZone, origin, 0);
  add(ops, x86::kCall, origin, kRedZone, Link::Runtime, routines_.check_thread);
}

// The call has just used the stack below, so there is no red zone to keep.
void ProbeWriter::check_process(std::vector<Op>& ops, const isa::Instruction& call) {
  add(ops, x86::kCall, call.address, 0, Link::Runtime, routines_.check_process);
}

void ProbeWriter::call_with_slot(std::vector<Op>& ops, uint64_t origin, uint32_t routine,
                                 uint32_t slot, uint16_t stack_shift) {
  add(ops, x86::kCall, origin, stack_shift + kPushSize, Link::Runtime, routine);
  add(ops, x86::kNopWithAddress, origin, stack_shift, Link::Data, slot * sizeof(uint64_t));
  if (stack_shift != 0) add(ops, x86::kReenterRedZone, origin, stack_shift);
}

void ProbeWriter::count_target(std::vector<Op>& ops, const isa::Instruction& branch,
                               uint32_t slot) {
  const support::Bytes code = function_.program.binary().bytes_from(branch.address);
  // A call is about to overwrite the red zone anyway, unless its own target is read from there.
  const bool keeps_red_zone =
      !branch.is_call() || x86::effects_of(branch, code).first.memory.displacement < 0;
  const uint16_t shift = keeps_red_zone ? kRedZone : 0;
  if (keeps_red_zone) add(ops, x86::kSkipRedZone, branch.address, 0);
  add(ops, x86::encode_push_target(branch, code, shift), branch.address, shift,
      branch.is_relative ? Link::Original : Link::None, branch.distance);
  call_with_slot(ops, branch.address, routines_.count_target, slot, shift);
}

void ProbeWriter::predict(std::vector<Op>& ops, const isa::Instruction& branch, uint32_t slot) {
  add(ops, x86::kSkipRedZone, branch.address, 0);
  add(ops, x86::encode_push(branch.condition), branch.address, kRedZone);
  call_with_slot(ops, branch.address, routines_.predict, slot, kRedZone);
}

}  // namespace temper::passes
