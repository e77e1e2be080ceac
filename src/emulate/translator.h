#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "emulate/routines.h"
#include "emulate/shadow_memory.h"

namespace temper::emulate {

// Turns the thread's basic blocks into code that temper can safely run.
class Translator {
 public:
  // Stands for a site's target when the log has it.
  static constexpr uint64_t kIndirect = 0;

  Translator(Machine& machine, ShadowMemory& memory);

  const Routines& routines() const { return routines_; }
  const Branch& site(uint32_t index) const { return sites_[index]; }

  void begin_trace(Process& process);
  void forget_code();

  // Each of these returns where to go on, translating if need be.
  const uint8_t* block_at(uint64_t address);
  // Also makes the way there direct for next time, if that block will stay.
  const uint8_t* look_up(uint64_t address);
  const uint8_t* link(uint8_t* return_address);

 private:
  using Operation = isa::x86::Operation;

  const uint8_t* fixed_block(uint64_t address) const;
  void translate_block(uint64_t address);
  // Returns whether the block goes on.
  bool translate(const Operation& operation, uint64_t address);
  void compute(const Operation& operation);
  void load_address(Gpr into, MemoryOperand memory);
  void locate(Gpr into, const Operation& operation);
  void push_constant(uint64_t value);
  void push_operand(const Operation& operation);
  void pop_from_thread();
  void pop_into_operand(const Operation& operation);
  void take_address(const Operation& operation);
  void conditional_jump(const Operation& operation, uint64_t address);
  void branch(const Operation& operation, uint64_t address);
  void return_to_caller(const Operation& operation, uint64_t address);
  void log_branch(uint64_t from, uint64_t to);
  void continue_at(uint64_t address);

  Machine& machine_;
  ShadowMemory& memory_;
  Process* process_ = nullptr;
  Emitter out_;
  Routines routines_;
  uint8_t* first_block_;
  std::vector<Branch> sites_;
  absl::flat_hash_map<uint64_t, const uint8_t*> fixed_blocks_;
  absl::flat_hash_map<uint64_t, const uint8_t*> changing_blocks_;  // for this trace alone
};

}  // namespace temper::emulate
