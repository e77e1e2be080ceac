// Builds a function's graph by decoding it from end to end and cutting it at every known target.
// Jump tables are found from the graph and add to it, as do the fragments that branches lead to,
// so the cutting repeats until nothing new turns up. Most functions take one round.

#include <algorithm>

#include "cfg/graph.h"
#include "cfg/regions.h"
#include "cfg/tables.h"
#include "elf/undo_record.h"

namespace temper::cfg {
namespace {

using isa::Flow;
using isa::Instruction;

// Each round finds the switches nested one level deeper whose base is set outside them.
constexpr unsigned kMostRounds = 12;

class Builder {
 public:
  Builder(const Program& program, FunctionId function)
      : program_(program), regions_(program, graph_) {
    graph_.function = function;
  }

  Graph build() && {
    add_region(graph_.function);
    for (unsigned round = 1;; ++round) {
      follow_branches();
      cut_blocks();
      add_edges();
      if (!find_tables(program_, regions_, round < kMostRounds, graph_)) return std::move(graph_);
      follow_tables();
    }
  }

 private:
  void add_region(FunctionId id) {
    const Region& region = regions_.add(id);
    is_leader_.resize(graph_.instructions.size() + 1);
    is_leader_[region.first_instruction] = true;
    for (const unwind::CallSite& site : region.call_sites) {
      if (site.landing_pad != 0) landing_pads_.push_back(site.landing_pad);
    }
  }

  void mark_target(uint64_t address, Via via) {
    if (regions_.at(address) == nullptr) {
      const std::optional<FunctionId> fragment = regions_.fragment_at(address, via);
      if (!fragment) return;
      add_region(*fragment);
    }
    const uint32_t index = regions_.index_at(address);
    if (index == kNoIndex) return regions_.doubt(Doubt::JumpIntoInstruction);
    is_leader_[index] = true;
  }

  void follow_branches() {
    while (followed_ < graph_.instructions.size() || followed_pads_ < landing_pads_.size()) {
      while (followed_pads_ < landing_pads_.size()) {
        mark_target(landing_pads_[followed_pads_++], Via::Branch);
      }
      for (; followed_ < graph_.instructions.size(); ++followed_) {
        const Instruction instruction = graph_.instructions[followed_];
        if (instruction.is_direct_jump()) {
          mark_target(instruction.target(),
                      instruction.flow == Flow::Jump ? Via::Jump : Via::Branch);
        } else if (instruction.flow == Flow::Call && regions_.at(instruction.target()) != nullptr &&
                   instruction.target() != regions_.body().begin) {
          regions_.doubt(Doubt::CallsOwnInterior);
        } else if (instruction.role == isa::Role::TakesAddress &&
                   regions_.index_at(instruction.target()) != kNoIndex &&
                   elf::is_rewritten(program_.binary())) {
          // The return address of an inlined call, where code that left the copy comes back.
          mark_target(instruction.target(), Via::Branch);
        }
      }
    }
  }

  // A call that never returns is followed by padding, a trap, another such call or a branch's
  // target; the many others need not be looked into.
  bool stops(uint32_t index) const {
    const Instruction& instruction = graph_.instructions[index];
    if (!instruction.is_call()) return !instruction.may_continue();
    const auto is_telling = [](const Instruction& next) {
      return next.role == isa::Role::Padding || next.flow == Flow::Trap || next.is_call();
    };
    const bool suspect = index + 1 == graph_.instructions.size() || is_leader_[index + 1] ||
                         is_telling(graph_.instructions[index + 1]);
    return suspect && !program_.may_return(instruction);
  }

  void cut_blocks() {
    graph_.blocks.clear();
    block_at_.assign(graph_.instructions.size(), support::kNone<BlockId>);
    bool is_open = false;
    bool is_reached = false;
    for (uint32_t index = 0; index < graph_.instructions.size(); ++index) {
      const Instruction& instruction = graph_.instructions[index];
      if (is_leader_[index] || !is_open) {
        if (!is_leader_[index] && !is_reached && instruction.role == isa::Role::Padding) continue;
        block_at_[index] =
            graph_.blocks.add({.address = instruction.address, .first_instruction = index});
      }
      Block& block = graph_.blocks.back();
      block.size += instruction.length;
      ++block.instruction_count;
      is_reached = !stops(index);
      is_open = is_reached && !instruction.ends_block();
    }
    graph_.blocks_by_address.clear();
    if (std::ranges::is_sorted(graph_.blocks, {}, &Block::address)) return;
    for (const BlockId id : graph_.blocks.ids()) graph_.blocks_by_address.push_back(id);
    std::ranges::sort(graph_.blocks_by_address, {},
                      [&](BlockId id) { return graph_.blocks[id].address; });
  }

  // False if no block starts at `address`.
  bool add_edge(BlockId from, uint64_t address, EdgeKind kind) {
    const uint32_t index = regions_.index_at(address);
    if (index == kNoIndex || block_at_[index] == support::kNone<BlockId>) return false;
    graph_.edges.push_back({from, block_at_[index], kind});
    return true;
  }

  void remove_repeated_edges(size_t first) {
    const auto begin = graph_.edges.begin() + first;
    std::ranges::sort(begin, graph_.edges.end(), {}, &Edge::to);
    graph_.edges.erase(std::ranges::unique(begin, graph_.edges.end(), {}, &Edge::to).begin(),
                       graph_.edges.end());
  }

  void add_edges() {
    graph_.edges.clear();
    for (const BlockId id : graph_.blocks.ids()) {
      Block& block = graph_.blocks[id];
      block.first_edge = graph_.edges.next_id();
      block.exits = !add_branch_edges(id);
      add_unwind_edges(id);
      block.edge_count = graph_.edges.size() - support::index_of(block.first_edge);
    }
    for (const uint64_t pad : landing_pads_) {
      const uint32_t index = regions_.index_at(pad);
      if (index != kNoIndex) graph_.blocks[block_at_[index]].is_landing_pad = true;
    }
  }

  // False if control can also leave the function.
  bool add_branch_edges(BlockId id) {
    const Block& block = graph_.blocks[id];
    const uint32_t last_index = block.first_instruction + block.instruction_count - 1;
    const Instruction& last = graph_.instructions[last_index];
    if (const JumpTable* table = graph_.table_of(id)) {
      const size_t first = graph_.edges.size();
      bool stays = true;
      for (const uint64_t target : table->targets) {
        stays &= add_edge(id, target, EdgeKind::Table) || regions_.ends_at(target);
      }
      remove_repeated_edges(first);
      return stays;
    }
    bool stays = last.is_direct_jump() || !stops(last_index);
    if (stays && last.may_continue()) {
      const bool runs_off = last.is_call() && regions_.ends_at(last.end());
      stays = !runs_off && add_edge(id, last.end(), EdgeKind::FallThrough);
    }
    if (last.is_direct_jump()) stays &= add_edge(id, last.target(), EdgeKind::Jump);
    return stays;
  }

  void add_unwind_edges(BlockId id) {
    const support::AddressRange code = graph_.blocks[id].range();
    const std::vector<unwind::CallSite>& sites = regions_.at(code.begin)->call_sites;
    auto site = std::ranges::upper_bound(
        sites, code.begin, {}, [](const unwind::CallSite& each) { return each.code.end; });
    const size_t first = graph_.edges.size();
    for (; site != sites.end() && site->code.begin < code.end; ++site) {
      if (site->landing_pad != 0) add_edge(id, site->landing_pad, EdgeKind::Unwind);
    }
    remove_repeated_edges(first);
  }

  void follow_tables() {
    for (const JumpTable& table : graph_.tables) {
      for (const uint64_t target : table.targets) {
        if (!regions_.ends_at(target)) mark_target(target, Via::Table);
      }
    }
  }

  const Program& program_;
  Graph graph_;
  Regions regions_;
  std::vector<bool> is_leader_;
  std::vector<BlockId> block_at_;
  std::vector<uint64_t> landing_pads_;
  size_t followed_ = 0;
  size_t followed_pads_ = 0;
};

}  // namespace

Graph build_graph(const Program& program, FunctionId function) {
  return Builder(program, function).build();
}

}  // namespace temper::cfg
