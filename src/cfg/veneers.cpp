#include "cfg/veneers.h"

#include "isa/aarch64/branch_target.h"
#include "isa/decode.h"

namespace temper::cfg {

std::optional<uint64_t> veneer_target(const Program& program, uint64_t address) {
  if (program.arch() != isa::Arch::AArch64) return std::nullopt;
  const support::Bytes code = program.binary().bytes_from(address);
  const std::optional<isa::Instruction> first = isa::decode(program.arch(), code, address);
  if (!first || first->flow != isa::Flow::Jump) return isa::aarch64::veneer_target(code, address);
  // Where that reaches, lld's veneer is a lone branch, which only its name tells from a tail call.
  const std::optional<FunctionId> function = program.function_starting_at(address);
  if (!function || !program.name(*function).starts_with("__AArch64")) return std::nullopt;
  return first->target();
}

}  // namespace temper::cfg
