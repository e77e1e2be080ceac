#pragma once

#include <vector>

#include "passes/function.h"
#include "runtime/layout.h"

namespace temper::passes {

// Writes the code that counts. It keeps every register and the red zone, and the flags if asked
// to. Each method appends to `ops`, and `origin` is the instruction whose unwind rules apply.
// Slots are the function's own, from 0: a Link::Data field holds the slot's offset among them.
class ProbeWriter {
 public:
  ProbeWriter(Function& function, const runtime::Config& routines)
      : function_(function), routines_(routines) {}

  void increment(std::vector<Op>& ops, uint64_t origin, uint32_t slot, bool keep_flags);
  void check_thread(std::vector<Op>& ops, uint64_t origin);
  void check_process(std::vector<Op>& ops, const isa::Instruction& call);
  void count_target(std::vector<Op>& ops, const isa::Instruction& branch, uint32_t slot);
  void predict(std::vector<Op>& ops, const isa::Instruction& branch, uint32_t slot);

 private:
  Op& add(std::vector<Op>& ops, const isa::x86::Encoded& code, uint64_t origin,
          uint16_t stack_shift, Link link = Link::None, int32_t distance = 0);
  void call_with_slot(std::vector<Op>& ops, uint64_t origin, uint32_t routine, uint32_t slot,
                      uint16_t stack_shift);

  Function& function_;
  const runtime::Config& routines_;
};

}  // namespace temper::passes
