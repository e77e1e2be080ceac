#pragma once

#include <absl/container/flat_hash_map.h>

#include <span>
#include <vector>

#include "profile/counted_function.h"

namespace temper::passes {

// What counting a function needs to know of the functions around it.
class CallFacts {
 public:
  CallFacts(const cfg::Program& program, std::span<const profile::CountedFunction> functions);

  // The instruction is a call or system call after which the next one may run less, or more, often.
  bool interrupts_flow(const isa::Instruction& instruction) const;
  // The call may return in a new process that no counted code has noticed.
  bool may_fork(const isa::Instruction& call) const;
  // Hand-written code passes flags into or out of the function, or the ones that it calls.
  bool shares_flags(const cfg::Graph& graph) const;

 private:
  struct Facts {
    bool always_returns = false;
    bool tail_calls_outside = false;
    bool shares_flags = false;
  };
  const Facts* find(uint64_t address) const;
  void find_returning(std::span<const profile::CountedFunction> functions);
  void find_tail_callers(std::span<const profile::CountedFunction> functions);
  void find_flag_sharing(std::span<const profile::CountedFunction> functions);

  const cfg::Program& program_;
  absl::flat_hash_map<uint64_t, uint32_t> index_at_;  // of understood functions
  std::vector<Facts> facts_;
};

}  // namespace temper::passes
