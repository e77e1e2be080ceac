#include "cfg/table_shapes.h"
#include "isa/aarch64/branch_target.h"

namespace temper::cfg {
namespace {

// Nothing is proven: these tables serve analysis only.
std::optional<TableShape> find_shape(const Program& program, const isa::Instruction& jump) {
  const uint64_t start = program[program.function_containing(jump.address).value()].address;
  const support::Bytes code = program.binary().bytes_from(start).first(jump.end() - start);
  const std::optional<isa::aarch64::JumpTable> table = isa::aarch64::find_jump_table(code, start);
  if (!table) return std::nullopt;
  return TableShape{.address = table->address,
                    .anchor = table->base,
                    .entry_size = table->entry_size,
                    .is_signed = table->is_signed,
                    .shift = table->shift,
                    .checked_count = table->entry_count};
}

}  // namespace

std::vector<std::optional<TableShape>> find_aarch64_table_shapes(const Program& program,
                                                                 const Graph& graph,
                                                                 std::span<const BlockId> blocks) {
  std::vector<std::optional<TableShape>> shapes;
  for (const BlockId block : blocks) {
    shapes.push_back(find_shape(program, graph.last_instruction(block)));
  }
  return shapes;
}

}  // namespace temper::cfg
