// Builds a function's graph by decoding it from end to end and cutting it at every known target.
// Jump tables are found from the graph and add to it, as do the fragments that branches lead to,
// so the cutting repeats until nothing new turns up. Most functions take one round.

#include <algorithm>

#include "cfg/graph.h"
#include "cfg/table_shapes.h"
#include "elf/dynamic.h"
#include "isa/decode.h"
#include "unwind/exception_table.h"

namespace temper::cfg {
namespace {

using isa::Flow;
using isa::Instruction;

constexpr uint32_t kNoIndex = UINT32_MAX;
constexpr size_t kMostUncheckedEntries = 4096;
// Each round finds the switches nested one level deeper whose base is set outside them.
constexpr unsigned kMostRounds = 12;

// How control gets to an address, which hints at whether it is still in the same function.
enum class Via : uint8_t { Jump, Branch, Table };

struct Region {
  support::AddressRange code;
  uint32_t first_instruction = 0;
  // The instruction that starts at each byte.
  std::vector<uint32_t> index_at;
  std::vector<unwind::CallSite> call_sites;
};

class Builder {
 public:
  Builder(const Program& program, FunctionId function) : program_(program) {
    graph_.function = function;
  }

  Graph build() && {
    add_region(graph_.function);
    for (unsigned round = 1;; ++round) {
      follow_branches();
      cut_blocks();
      add_edges();
      if (!find_tables(round < kMostRounds)) return std::move(graph_);
    }
  }

 private:
  void doubt(Doubt reason) {
    if (graph_.doubt == Doubt::None) graph_.doubt = reason;
  }

  void add_region(FunctionId id) {
    const Function& function = program_[id];
    const support::Bytes available = program_.binary().bytes_from(function.address);
    const support::Bytes code = available.first(std::min<size_t>(function.size, available.size()));
    Region region{function.range(), static_cast<uint32_t>(graph_.instructions.size()),
                  std::vector<uint32_t>(code.size(), kNoIndex)};
    graph_.instructions.reserve(graph_.instructions.size() + code.size() / 4 + 4);
    for (size_t offset = 0; offset < function.size;) {
      const auto next =
          isa::decode(program_.arch(), code.subspan(offset), function.address + offset);
      if (!next) {
        doubt(Doubt::Undecodable);
        break;
      }
      region.index_at[offset] = graph_.instructions.size();
      graph_.instructions.push_back(*next);
      offset += next->length;
    }
    if (const auto fde = program_.frames().find(function.address); fde && fde->lsda != 0) {
      auto table = unwind::read_exception_table(program_.binary(), *fde);
      table ? void(region.call_sites = std::move(table->call_sites))
            : doubt(Doubt::BadExceptionTable);
    }
    is_leader_.resize(graph_.instructions.size() + 1);
    is_leader_[region.first_instruction] = true;
    graph_.regions.push_back(id);
    regions_.push_back(std::move(region));
    for (const unwind::CallSite& site : regions_.back().call_sites) {
      if (site.landing_pad != 0) landing_pads_.push_back(site.landing_pad);
    }
  }

  const Region* region_at(uint64_t address) const {
    for (const Region& region : regions_) {
      if (region.code.contains(address)) return &region;
    }
    return nullptr;
  }

  uint32_t index_at(uint64_t address) const {
    const Region* region = region_at(address);
    if (region == nullptr || address - region->code.begin >= region->index_at.size()) {
      return kNoIndex;
    }
    return region->index_at[address - region->code.begin];
  }

  // The fragment of this function that holds `address`, if it is not yet one of the regions.
  std::optional<FunctionId> fragment_at(uint64_t address, Via via) const {
    const std::optional<FunctionId> id = program_.function_containing(address);
    if (!id || program_[graph_.function].kind != FunctionKind::Normal) return std::nullopt;
    const Function& other = program_[*id];
    if (other.kind == FunctionKind::Fragment) return id;
    if (other.kind != FunctionKind::Normal || !program_.symbols(*id).empty()) return std::nullopt;
    // Stripped, the fragment of a function with no frame looks like a function. It gives itself
    // away by holding a case of a switch, or by jumping back.
    if (address == other.address && via == Via::Jump) return std::nullopt;
    return (address != other.address && via == Via::Table) || jumps_back(other) ? id : std::nullopt;
  }

  bool jumps_back(const Function& other) const {
    const support::Bytes code = program_.binary().bytes_from(other.address);
    const support::AddressRange body = regions_.front().code;
    for (size_t offset = 0; offset < std::min<size_t>(other.size, code.size());) {
      const auto next = isa::decode(program_.arch(), code.subspan(offset), other.address + offset);
      if (!next) return false;
      if (next->is_direct_jump() && body.contains(next->target()) && next->target() != body.begin) {
        return true;
      }
      offset += next->length;
    }
    return false;
  }

  void mark_target(uint64_t address, Via via) {
    if (region_at(address) == nullptr) {
      const std::optional<FunctionId> fragment = fragment_at(address, via);
      if (!fragment) return;
      add_region(*fragment);
    }
    const uint32_t index = index_at(address);
    if (index == kNoIndex) return doubt(Doubt::JumpIntoInstruction);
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
        } else if (instruction.flow == Flow::Call && region_at(instruction.target()) != nullptr &&
                   instruction.target() != regions_.front().code.begin) {
          doubt(Doubt::CallsOwnInterior);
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
    const uint32_t index = index_at(address);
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
      const uint32_t index = index_at(pad);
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
        stays &= add_edge(id, target, EdgeKind::Table) || is_region_end(target);
      }
      remove_repeated_edges(first);
      return stays;
    }
    bool stays = last.is_direct_jump() || !stops(last_index);
    if (stays && last.may_continue()) {
      const bool runs_off = last.is_call() && is_region_end(last.end());
      stays = !runs_off && add_edge(id, last.end(), EdgeKind::FallThrough);
    }
    if (last.is_direct_jump()) stays &= add_edge(id, last.target(), EdgeKind::Jump);
    return stays;
  }

  void add_unwind_edges(BlockId id) {
    const support::AddressRange code = graph_.blocks[id].range();
    const std::vector<unwind::CallSite>& sites = region_at(code.begin)->call_sites;
    auto site = std::ranges::upper_bound(
        sites, code.begin, {}, [](const unwind::CallSite& each) { return each.code.end; });
    const size_t first = graph_.edges.size();
    for (; site != sites.end() && site->code.begin < code.end; ++site) {
      if (site->landing_pad != 0) add_edge(id, site->landing_pad, EdgeKind::Unwind);
    }
    remove_repeated_edges(first);
  }

  // Clang points the entries of impossible cases there.
  bool is_region_end(uint64_t address) const {
    return std::ranges::any_of(regions_,
                               [&](const Region& region) { return region.code.end == address; });
  }

  // True if the graph has to be cut again.
  bool find_tables(bool may_grow) {
    std::vector<BlockId> jumping;
    for (const BlockId id : graph_.blocks.ids()) {
      const Instruction& last = graph_.last_instruction(id);
      if (last.flow == Flow::IndirectJump && !last.is_relative) jumping.push_back(id);
    }
    if (jumping.empty()) return false;
    const auto shapes = program_.arch() == isa::Arch::X86_64
                            ? find_x86_table_shapes(program_, graph_, jumping)
                            : find_aarch64_table_shapes(program_, graph_, jumping);
    const std::vector<uint64_t> starts = referenced_addresses(shapes);

    std::vector<JumpTable> tables;
    bool grew = false;
    for (size_t i = 0; i < jumping.size(); ++i) {
      const JumpTable* known = graph_.table_of(jumping[i]);
      if (known != nullptr) {
        tables.push_back(reconsider(*known, shapes[i]));
      } else if (shapes[i] && may_grow) {
        const Block& block = graph_.blocks[jumping[i]];
        JumpTable table{*shapes[i], block.first_instruction + block.instruction_count - 1};
        read_targets(table, starts);
        if (table.targets.empty()) continue;
        tables.push_back(std::move(table));
        grew = true;
      }
    }
    graph_.tables = std::move(tables);
    if (!grew) return false;
    for (const JumpTable& table : graph_.tables) {
      for (const uint64_t target : table.targets) {
        if (!is_region_end(target)) mark_target(target, Via::Table);
      }
    }
    return true;
  }

  // New edges may undo what was proven without them.
  JumpTable reconsider(JumpTable table, const std::optional<TableShape>& now) const {
    const support::AddressRange bytes{table.address,
                                      table.address + table.targets.size() * table.entry_size};
    table.is_proven = now && now->is_proven && now->address == table.address &&
                      now->anchor == table.anchor && now->load == table.load &&
                      elf::is_constant(program_.binary(), bytes);
    table.proven_count = now ? now->proven_count : 0;
    return table;
  }

  std::vector<uint64_t> referenced_addresses(
      const std::vector<std::optional<TableShape>>& shapes) const {
    std::vector<uint64_t> addresses;
    for (const std::optional<TableShape>& shape : shapes) {
      if (shape) addresses.push_back(shape->address);
    }
    for (const Instruction& instruction : graph_.instructions) {
      if (instruction.is_relative && !instruction.is_branch()) {
        addresses.push_back(instruction.target());
      }
    }
    std::ranges::sort(addresses);
    return addresses;
  }

  std::optional<uint64_t> read_entry(const TableShape& table, size_t index) const {
    const uint64_t place = table.address + index * table.entry_size;
    if (table.entry_size == 8) return program_.pointer_at(place);
    const support::Bytes bytes = program_.binary().bytes_from(place);
    if (bytes.size() < table.entry_size) return std::nullopt;
    uint64_t entry = 0;
    std::memcpy(&entry, bytes.data(), table.entry_size);
    const unsigned unused = 64 - 8 * table.entry_size;
    if (table.is_signed) entry = static_cast<int64_t>(entry << unused) >> unused;
    return table.anchor + (entry << table.shift);
  }

  // Without a check in the code, a table ends at the next thing that the function refers to, or
  // at the first entry that is not one of its instructions.
  void read_targets(JumpTable& table, const std::vector<uint64_t>& starts) const {
    size_t most = table.checked_count != 0 ? table.checked_count : kMostUncheckedEntries;
    if (table.proven_count != 0) most = std::min<size_t>(most, table.proven_count);
    if (const auto next = std::ranges::upper_bound(starts, table.address); next != starts.end()) {
      most = std::min<size_t>(most, (*next - table.address) / table.entry_size);
    }
    bool has_own_target = false;
    while (table.targets.size() < most) {
      const std::optional<uint64_t> target = read_entry(table, table.targets.size());
      if (!target) break;
      const bool is_inside = region_at(*target) != nullptr;
      if (is_inside ? index_at(*target) == kNoIndex
                    : !is_region_end(*target) && !is_foreign_target(table, *target)) {
        break;
      }
      has_own_target |= is_inside && *target != regions_.front().code.begin;
      table.targets.push_back(*target);
    }
    // A table of function pointers makes a tail call.
    if (!has_own_target) table.targets.clear();
  }

  bool is_foreign_target(const JumpTable& table, uint64_t target) const {
    const std::optional<FunctionId> other = program_.function_containing(target);
    if (!other) return false;
    if (table.checked_count != 0) return true;
    // Reading past the end must not adopt some other function's fragment.
    return program_[*other].kind == FunctionKind::Fragment &&
           (table.entry_size == 4 ? starts_instruction(program_[*other], target)
                                  : jumps_back(program_[*other]) || names_match(*other));
  }

  bool names_match(FunctionId fragment) const {
    return program_.name(fragment) == program_.name(graph_.function) + ".cold";
  }

  bool starts_instruction(const Function& function, uint64_t wanted) const {
    uint64_t address = function.address;
    while (address < wanted) {
      const auto next =
          isa::decode(program_.arch(), program_.binary().bytes_from(address), address);
      if (!next) return false;
      address = next->end();
    }
    return address == wanted;
  }

  const Program& program_;
  Graph graph_;
  std::vector<Region> regions_;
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
