#pragma once

#include "emulate/block_cache.h"
#include "emulate/routines.h"
#include "emulate/shadow_memory.h"

namespace temper::emulate {

// Turns the thread's basic blocks into code that temper can safely run.
class Translator {
 public:
  // Stands for a site's target when the log has it.
  static constexpr uint64_t kIndirect = 0;

  Translator(Machine& machine, ShadowMemory& memory, const Routines& routines)
      : machine_(machine), memory_(memory), routines_(routines) {}

  // Appends the block at `address` to `cache`. It may jump straight to blocks there and in `fixed`.
  void translate_block(uint64_t address, BlockCache& cache, const BlockCache& fixed);

 private:
  using Operation = isa::x86::Operation;

  void translate_instructions(uint64_t address);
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
  const Routines& routines_;
  Emitter out_{nullptr};
  BlockCache* cache_ = nullptr;
  const BlockCache* fixed_ = nullptr;
};

}  // namespace temper::emulate
