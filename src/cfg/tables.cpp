// Reads the targets of jump tables. The code says where a table starts, but often not where it
// ends.

#include "cfg/tables.h"

#include <algorithm>

#include "cfg/register_jumps.h"
#include "cfg/table_shapes.h"
#include "elf/dynamic.h"
#include "isa/decode.h"

namespace temper::cfg {
namespace {

using isa::Instruction;

constexpr size_t kMostUncheckedEntries = 4096;

class TableReader {
 public:
  TableReader(const Program& program, const Regions& regions, Graph& graph)
      : program_(program), regions_(regions), graph_(graph) {}

  bool find_tables(bool may_grow) {
    const std::vector<BlockId> jumping = register_jumps(graph_);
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
    return grew;
  }

 private:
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
      const bool is_inside = regions_.at(*target) != nullptr;
      if (is_inside ? regions_.index_at(*target) == kNoIndex
                    : !regions_.ends_at(*target) && !is_foreign_target(table, *target)) {
        break;
      }
      has_own_target |= is_inside && *target != regions_.body().begin;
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
                                  : regions_.jumps_back(program_[*other]) || names_match(*other));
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
  const Regions& regions_;
  Graph& graph_;
};

}  // namespace

bool find_tables(const Program& program, const Regions& regions, bool may_grow, Graph& graph) {
  return TableReader(program, regions, graph).find_tables(may_grow);
}

}  // namespace temper::cfg
