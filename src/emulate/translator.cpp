// x86-64 has thousands of instructions, and a trace ends at the first one that cannot be run. So
// none is interpreted: each is copied and run on the real processor, with the thread's values in
// the real registers. Only what could reach outside is rewritten. For example, add [rbx+8], eax
// becomes
//
//   push rsi; lea rsi, [rbx+8]; call locate; add [rsi], eax; pop rsi
//
// where `locate` swaps the address for that of our copy. Taken branches call a routine that logs
// them, and then jump to the translation of their target.

#include "emulate/translator.h"

#include <algorithm>
#include <cstring>

namespace temper::emulate {
namespace {

using enum Gpr;
using isa::x86::bit_of;
using isa::x86::OperandKind;
using isa::x86::OperationKind;
using isa::x86::SegmentBase;

constexpr size_t kLongestInstruction = 15;
// No instruction grows to 256 bytes.
constexpr size_t kLongestBlock = BlockCache::kRoomForBlock / 256;

Gpr free_register(const isa::x86::Operation& operation) {
  uint16_t taken = operation.registers;
  // A stack address starts with a load, which must not overwrite the index.
  if (operation.memory.base == Rsp) taken |= bit_of(operation.memory.index);
  return *std::ranges::find_if(kAddressRegisters,
                               [&](Gpr gpr) { return (taken & bit_of(gpr)) == 0; });
}

}  // namespace

void Translator::translate_block(uint64_t address, BlockCache& cache, const BlockCache& fixed) {
  cache_ = &cache;
  fixed_ = &fixed;
  out_ = Emitter(cache.begin_block(address));
  translate_instructions(address);
  cache.set_end(out_.position());
}

void Translator::translate_instructions(uint64_t address) {
  support::Bytes code;
  std::array<uint8_t, kLongestInstruction> gathered;
  for (size_t count = 0; count < kLongestBlock; ++count) {
    if (code.size() < kLongestInstruction) code = memory_.rest_of_page(address);
    Operation operation = isa::x86::lower(code, address);
    if (operation.length == 0 && code.size() < kLongestInstruction) {
      code = {gathered.data(), memory_.read(address, gathered)};
      operation = isa::x86::lower(code, address);
      // The next page is missing for this trace only, so leave the rest to another.
      if (operation.length == 0 && code.size() < kLongestInstruction && count > 0) break;
    }
    if (!translate(operation, address)) return;
    address += operation.length;
    code = code.subspan(operation.length);
  }
  continue_at(address);
}

bool Translator::translate(const Operation& operation, uint64_t address) {
  switch (operation.kind) {
    case OperationKind::Nothing:
      return true;
    case OperationKind::Compute:
      compute(operation);
      return true;
    case OperationKind::Address:
      take_address(operation);
      return true;
    case OperationKind::Push:
      push_operand(operation);
      out_.call(routines_.push);
      return true;
    case OperationKind::Pop:
      pop_from_thread();
      pop_into_operand(operation);
      return true;
    case OperationKind::Leave:
      out_.store(&machine_[Rsp], Rbp);
      pop_from_thread();
      out_.pop(Rbp);
      return true;
    case OperationKind::MoveString:
    case OperationKind::StoreString:
    case OperationKind::LoadString:
    case OperationKind::CompareStrings:
    case OperationKind::ScanString:
    case OperationKind::TestBit:
    case OperationKind::Gather:
    case OperationKind::Scatter:
      out_.call(routines_.assist);
      out_.data(operation);
      return true;
    case OperationKind::ConditionalJump:
    case OperationKind::CounterJump:
      conditional_jump(operation, address);
      return false;
    case OperationKind::Jump:
    case OperationKind::Call:
      branch(operation, address);
      return false;
    case OperationKind::Return:
      return_to_caller(operation, address);
      return false;
    case OperationKind::SystemCall:
      out_.jump(routines_.ending(Ending::SystemCall));
      return false;
    case OperationKind::Unsupported:
      break;
  }
  out_.jump(routines_.ending(Ending::Unsupported));
  return false;
}

void Translator::compute(const Operation& operation) {
  const bool uses_memory = operation.operand == OperandKind::Memory;
  const bool uses_rsp = (operation.registers & bit_of(Rsp)) != 0;
  const Gpr pointer = uses_memory ? free_register(operation) : None;
  if (uses_memory) {
    out_.push(pointer);
    locate(pointer, operation);
  }
  if (uses_rsp) out_.load(Rsp, &machine_[Rsp]);

  std::memcpy(out_.position(), operation.bytes.data(), operation.byte_count);
  if (uses_memory) out_.position()[operation.modrm] += static_cast<uint8_t>(pointer);
  out_.skip(operation.byte_count);

  if (uses_rsp) {
    out_.store(&machine_[Rsp], Rsp);
    out_.lea(Rsp, machine_.empty_stack() - (uses_memory ? 1 : 0));
  }
  if (uses_memory) out_.pop(pointer);
}

void Translator::load_address(Gpr into, MemoryOperand memory) {
  if (memory.base == None && memory.index == None) {
    out_.set(into,
             memory.wraps_at_32_bits ? memory.displacement & 0xffffffff : memory.displacement);
    return;
  }
  if (memory.base == Rsp) {
    out_.load(into, &machine_[Rsp]);
    memory.base = into;
  }
  memory.wraps_at_32_bits ? out_.lea32(into, memory) : out_.lea(into, memory);
}

void Translator::locate(Gpr into, const Operation& operation) {
  load_address(into, operation.memory);
  if (operation.memory.segment != SegmentBase::None) {
    const Registers& registers = machine_.registers;
    const bool is_fs = operation.memory.segment == SegmentBase::Fs;
    out_.push(Rax);
    out_.load(Rax, is_fs ? &registers.fs_base : &registers.gs_base);
    out_.lea(into, at(into, Rax, 1));
    out_.pop(Rax);
  }
  out_.call(routines_.locator(into, operation.size));
}

void Translator::take_address(const Operation& operation) {
  const MemoryOperand& memory = operation.memory;
  if (operation.gpr != Rsp && (memory.base != Rsp || memory.index != operation.gpr)) {
    load_address(operation.gpr, memory);
    return;
  }
  const Gpr scratch = free_register(operation);
  out_.push(scratch);
  load_address(scratch, memory);
  operation.gpr == Rsp ? out_.store(&machine_[Rsp], scratch) : out_.lea(operation.gpr, at(scratch));
  out_.pop(scratch);
}

void Translator::push_constant(uint64_t value) {
  if (std::in_range<int32_t>(static_cast<int64_t>(value))) {
    out_.push_constant(static_cast<int32_t>(value));
    return;
  }
  out_.push(Rax);
  out_.push(Rax);
  out_.set(Rax, value);
  out_.store(at(Rsp, 8), Rax);
  out_.pop(Rax);
}

// Onto the machine's stack, not the thread's.
void Translator::push_operand(const Operation& operation) {
  if (operation.operand == OperandKind::Constant) {
    push_constant(operation.constant);
  } else if (operation.operand == OperandKind::Register) {
    operation.gpr == Rsp ? out_.push_from(&machine_[Rsp]) : out_.push(operation.gpr);
  } else {
    const Gpr pointer = free_register(operation);
    out_.push(pointer);
    out_.push(pointer);
    locate(pointer, operation);
    out_.load(pointer, at(pointer));
    out_.store(at(Rsp, 8), pointer);
    out_.pop(pointer);
  }
}

// Moves a word from the thread's stack to the machine's.
void Translator::pop_from_thread() {
  out_.push(Rax);
  out_.call(routines_.pop);
}

void Translator::pop_into_operand(const Operation& operation) {
  if (operation.operand == OperandKind::Register) {
    operation.gpr == Rsp ? out_.pop_to(&machine_[Rsp]) : out_.pop(operation.gpr);
    return;
  }
  const Gpr pointer = free_register(operation);
  out_.push(pointer);
  locate(pointer, operation);
  out_.push_from(at(Rsp, 8));
  out_.pop_to(at(pointer));
  out_.pop(pointer);
  out_.lea(Rsp, at(Rsp, 8));
}

void Translator::conditional_jump(const Operation& operation, uint64_t address) {
  uint8_t* not_taken = nullptr;
  if (operation.kind == OperationKind::CounterJump) {
    uint8_t* taken = out_.short_jump(operation.opcode);
    not_taken = out_.short_jump(0xeb);
    out_.land(taken);
  } else {
    not_taken = out_.short_jump(0x70 | ((operation.opcode & 0xf) ^ 1));
  }
  log_branch(address, operation.constant);
  out_.land(not_taken);
  continue_at(address + operation.length);
}

void Translator::branch(const Operation& operation, uint64_t address) {
  const bool is_direct = operation.operand == OperandKind::Constant;
  if (!is_direct) push_operand(operation);
  if (operation.kind == OperationKind::Call) {
    push_constant(address + operation.length);
    out_.call(routines_.push);
  }
  if (is_direct && operation.constant == kIndirect) push_constant(0);
  log_branch(address, is_direct ? operation.constant : kIndirect);
}

void Translator::return_to_caller(const Operation& operation, uint64_t address) {
  pop_from_thread();
  if (operation.constant != 0) take_address({.gpr = Rsp, .memory = at(Rsp, operation.constant)});
  log_branch(address, kIndirect);
}

// Logs the branch and takes it. An indirect one has its target on the machine's stack.
void Translator::log_branch(uint64_t from, uint64_t to) {
  out_.push_constant(cache_->add_site({from, to}));
  if (to == kIndirect) {
    out_.call(routines_.log_indirect);
    out_.jump_through(&machine_.destination);
  } else {
    out_.call(routines_.log_direct);
    continue_at(to);
  }
}

void Translator::continue_at(uint64_t address) {
  const uint8_t* block = cache_->find(address);
  if (block == nullptr && cache_ != fixed_) block = fixed_->find(address);
  if (block != nullptr) {
    out_.jump(block);
  } else {
    out_.call(routines_.link);
    out_.data(address);
  }
}

}  // namespace temper::emulate
