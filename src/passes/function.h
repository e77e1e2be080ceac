#pragma once

// A function that passes can edit. Direct jumps are not instructions here but edges, so blocks can
// go in any order, and the emitter makes whichever jumps that order needs.

#include <optional>
#include <vector>

#include "cfg/graph.h"
#include "isa/x86/encode.h"
#include "profile/counted_function.h"

namespace temper::passes {

using cfg::BlockId;

// What the 32-bit field at Instruction::field_offset has to reach, once the code is placed.
enum class Link : uint8_t {
  None,
  Original,  // Instruction::target(), in the original binary
  Callee,    // the same, or its copy if there is one
  Address,   // the same, or its copy if pointers to it were moved there
  Table,     // the field moves as far as Function::tables[Instruction::distance] did
  Return,    // the end of the first instruction of block Instruction::distance
  // These two take Instruction::distance as an offset in what instrumentation adds.
  Data,
  Runtime,
};

constexpr bool is_to_original_address(Link link) {
  return link == Link::Original || link == Link::Callee || link == Link::Address;
}

struct Op {
  static constexpr uint32_t kOriginalBytes = UINT32_MAX;

  // A new instruction has the address of the original one whose unwind rules apply to it.
  isa::Instruction instruction;
  uint32_t new_code = kOriginalBytes;  // offset in Function::new_code
  Link link = Link::None;
  // Starts with a placeholder that becomes a lock prefix once the program has threads.
  bool is_lockable = false;
  // A return address points just past it, so its last byte unwinds as a call does: with no shift.
  bool ends_call = false;
  // How far new code has moved the stack pointer down before this runs.
  uint16_t stack_shift = 0;
};

// A block of this function, or else an address in the original binary.
struct Target {
  BlockId block = support::kNone<BlockId>;
  uint64_t address = 0;

  bool is_block() const { return block != support::kNone<BlockId>; }
  bool operator==(const Target&) const = default;
};

struct Successor {
  Target target;
  uint64_t count = 0;
};

struct Block {
  std::vector<Op> ops;
  // The direct jump that ended the block. If none did, only its address matters: jumps made for
  // the block take their unwind rules from there.
  isa::Instruction branch;
  std::optional<Successor> taken;   // if the branch's condition holds
  std::optional<Successor> next;    // otherwise; nothing after a return, trap or indirect jump
  std::vector<Successor> indirect;  // where a jump through a copied table leads
  uint64_t count = 0;
  uint16_t region = 0;  // index in the graph's regions
  uint16_t guest = 0;   // 0 for the function's own code; else its place in Function::guests, from 1
  uint16_t branch_shift = 0;  // as Op::stack_shift, for the jumps
  uint8_t alignment = 1;
  uint8_t most_padding = 0;  // the block stays unaligned if it would take more

  uint64_t origin() const { return ops.empty() ? branch.address : ops.front().instruction.address; }
  // Without the jumps at its end.
  uint32_t body_size() const;
};

// Calls visit(Successor&) for each of the block's successors.
template <class AnyBlock, class Visit>
void for_each_successor(AnyBlock& block, const Visit& visit) {
  if (block.taken) visit(*block.taken);
  if (block.next) visit(*block.next);
  for (auto& successor : block.indirect) visit(successor);
}

// The copy of a jump table. Each entry holds its target less `anchor`.
struct Table {
  uint64_t original = 0;
  uint64_t anchor = 0;
  uint8_t entry_size = 0;
  std::vector<Target> entries;

  bool operator==(const Table&) const = default;
};

// Blocks that are emitted together. They are all of one region, whose exception table they share.
struct Part {
  std::vector<BlockId> blocks;
  bool is_hot = true;
  uint8_t alignment = 1;
};

struct Function {
  const cfg::Program& program;
  const cfg::Graph& graph;
  uint64_t entry_count = 0;
  // The graph's blocks keep their ids; new ones follow.
  support::IdVector<BlockId, Block> blocks;
  // The first block of the first part is the entry. A block in no part is not emitted.
  std::vector<Part> parts;
  std::vector<Table> tables;
  std::vector<uint8_t> new_code;
  // Where other copies call it, if they may skip the start. It is in the first part.
  std::optional<BlockId> direct_entry;
  std::vector<profile::CallCount> calls;
  // One for each call that was inlined. Their blocks are of the first region.
  std::vector<cfg::FunctionId> guests;

  BlockId entry() const { return parts.front().blocks.front(); }
  support::Bytes bytes_of(const Op& op) const;
  Op make_op(const isa::x86::Encoded& code, uint64_t origin, Link link = Link::None);
  // The same for an instruction whose 32-bit field is to reach `target`.
  Op make_op(const isa::x86::Encoded& code, uint64_t origin, Link link, uint64_t target);
  // Moves the block's instructions from `position` on, and its successors, to a new block, which
  // the old one then leads to.
  BlockId split(BlockId id, size_t position);
  // Adds a block at the end of its region's last part.
  BlockId add_block(Block block);
  // The block that stands for an original address, if one does.
  Target target_at(uint64_t address) const;
};

// The function as it was, with one part for each region. It refers to both arguments.
Function make_editable(const cfg::Program& program, const profile::CountedFunction& counted);

}  // namespace temper::passes
