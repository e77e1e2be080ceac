#pragma once

#include <span>
#include <vector>

#include "isa/x86/effects.h"
#include "passes/calls/callees.h"

namespace temper::passes {

// The ABI passes nothing in this register, and lets any call destroy it.
constexpr isa::x86::Gpr kScratch = isa::x86::Gpr::R11;

// Says where new code may overwrite kScratch. The ABI alone does not: GCC keeps it live across
// calls whose callees it can see leave it alone, and some conventions pass arguments in it.
class ScratchUse {
 public:
  explicit ScratchUse(const Callees& callees);

  // Whether it may be overwritten just before and just after `call`, which reaches `callee`.
  bool is_free_around(uint32_t caller, const isa::Instruction& call, uint32_t callee) const;

 private:
  struct Use {
    bool is_named = false;     // by an instruction of the function itself
    bool is_received = false;  // read before it is written
    bool is_destroyed = false;
    std::vector<uint64_t> free_calls;  // if it is named: the calls after which it is dead
  };
  Use find_own_use(const cfg::Graph& graph) const;
  void pass_up_to_callers();

  const Callees& callees_;
  std::vector<Use> uses_;
};

}  // namespace temper::passes
