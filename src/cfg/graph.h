#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cfg/program.h"
#include "isa/instruction.h"
#include "support/ids.h"

namespace temper::cfg {

enum class BlockId : uint32_t {};
enum class EdgeId : uint32_t {};

enum class EdgeKind : uint8_t {
  FallThrough,
  Jump,    // a direct jump, conditional or not
  Table,   // an indirect jump through a recognised table
  Unwind,  // from a call somewhere in the block to its landing pad
};

struct Edge {
  BlockId from;
  BlockId to;
  EdgeKind kind;
};

// Calls do not end a block, unless they never return. Padding that nothing reaches is in no block.
struct Block {
  uint64_t address = 0;
  uint32_t size = 0;
  uint32_t first_instruction = 0;
  uint32_t instruction_count = 0;
  EdgeId first_edge{};
  uint32_t edge_count = 0;
  // Control can leave the function at the block's end: a return, a tail call (conditional too), an
  // indirect jump with unknown targets, a trap or a call that does not return.
  bool exits = false;
  bool is_landing_pad = false;

  support::AddressRange range() const { return {address, address + size}; }
};

// How an indirect jump picks its target: `anchor` plus an entry of the table, shifted left.
struct TableShape {
  uint32_t load = 0;  // the instruction that reads the entry, by its index in the graph
  uint64_t address = 0;
  uint64_t anchor = 0;
  uint8_t entry_size = 0;
  bool is_signed = true;
  uint8_t shift = 0;
  // The table and anchor are these on every path, and the entry serves nothing but the jump.
  bool is_proven = false;
  // How many entries the code seems to check for, or 0.
  uint32_t checked_count = 0;
  // How many entries the index can reach at most, or 0 if that is unknown.
  uint32_t proven_count = 0;
};

struct JumpTable : TableShape {
  uint32_t jump = 0;  // by its index in the graph
  std::vector<uint64_t> targets;

  // No index can fall outside `targets`.
  bool is_bounded() const { return proven_count != 0 && proven_count <= targets.size(); }
};

// Why a function's code is not understood.
enum class Doubt : uint8_t {
  None,
  Undecodable,
  JumpIntoInstruction,
  CallsOwnInterior,
  BadExceptionTable,
};
std::string_view describe(Doubt doubt);

// The control flow of one function together with its fragments.
struct Graph {
  FunctionId function{};
  // The function itself, then its fragments.
  std::vector<FunctionId> regions;
  // Region by region, in address order within each; so are the blocks, and block 0 is the entry.
  std::vector<isa::Instruction> instructions;
  support::IdVector<BlockId, Block> blocks;
  // Grouped by source block. One pair of blocks has at most one edge of each kind.
  support::IdVector<EdgeId, Edge> edges;
  // In the order of their jumps.
  std::vector<JumpTable> tables;
  // With a doubt, the graph covers what could be decoded, and may have no blocks at all.
  Doubt doubt = Doubt::None;

  std::span<const isa::Instruction> instructions_of(BlockId id) const {
    return std::span(instructions)
        .subspan(blocks[id].first_instruction, blocks[id].instruction_count);
  }
  const isa::Instruction& last_instruction(BlockId id) const { return instructions_of(id).back(); }
  support::IdRange<EdgeId> edges_from(BlockId id) const {
    return {blocks[id].first_edge, blocks[id].edge_count};
  }
  std::optional<BlockId> block_containing(uint64_t address) const;
  std::optional<BlockId> block_starting_at(uint64_t address) const;
  // The instruction that starts at `address`, or null.
  const isa::Instruction* instruction_at(uint64_t address) const;
  // The table that the block's last instruction jumps through, or null.
  const JumpTable* table_of(BlockId id) const;

  // The blocks sorted by address; empty when they are in that order already.
  std::vector<BlockId> blocks_by_address;
};

// The edges into each block.
class Predecessors {
 public:
  explicit Predecessors(const Graph& graph);
  std::span<const EdgeId> of(BlockId block) const;

 private:
  std::vector<uint32_t> starts_;
  std::vector<EdgeId> edges_;
};

// Safe to call from several threads. The graph of a Fragment covers that fragment alone.
Graph build_graph(const Program& program, FunctionId function);

}  // namespace temper::cfg
