#include "rewrite/references/first_use.h"

#include "isa/x86/decode.h"
#include "isa/x86/effects.h"

namespace temper::rewrite {
namespace {

namespace x86 = isa::x86;

constexpr unsigned kMostSteps = 8;

Use use_by(const x86::Effects& effects, x86::Gpr gpr) {
  for (const x86::Place& operand : {effects.first, effects.second}) {
    if (operand.is_memory() && effects.verb != x86::Verb::LoadAddress &&
        (operand.memory.base == gpr || operand.memory.index == gpr)) {
      return Use::Dereferenced;
    }
    if (operand.is(gpr) && operand.bits == 64 && effects.verb == x86::Verb::Compare) {
      return Use::Compared;
    }
  }
  return Use::Unknown;
}

}  // namespace

Use first_use(const elf::Binary& binary, uint64_t address) {
  x86::Gpr gpr = x86::Gpr::None;
  for (unsigned step = 0; step <= kMostSteps; ++step) {
    const support::Bytes code = binary.bytes_from(address);
    const std::optional<isa::Instruction> instruction = x86::decode(code, address);
    if (!instruction) break;
    if (step == 1 && instruction->flow == isa::Flow::Return) return Use::Returned;
    if (instruction->is_call() || !instruction->may_continue()) break;
    const x86::Effects effects = x86::effects_of(*instruction, code);
    address = instruction->end();
    if (step == 0) {
      if (!effects.first.is_register()) break;
      gpr = effects.first.gpr;
      continue;
    }
    if (const Use use = use_by(effects, gpr); use != Use::Unknown) return use;
    if ((effects.kills & x86::mask_of(gpr)) != 0 && effects.verb != x86::Verb::Add) break;
  }
  return Use::Unknown;
}

}  // namespace temper::rewrite
