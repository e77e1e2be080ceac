#include "cli/rewriting/predicted_stats.h"

#include "report/stats/print.h"
#include "rewrite/relaxation.h"

namespace temper::cli {
namespace {

using passes::BlockId;
using report::Counter;

// Counts a function with the jumps that the emitter would give it.
class LayoutCounter {
 public:
  LayoutCounter(const passes::Function& function, const IndirectJumps& jumps)
      : function_(function), jumps_(jumps), plan_(rewrite::plan_jumps(function)) {}

  report::Counters count() && {
    for (const passes::Part& part : function_.parts) {
      for (const BlockId id : part.blocks) {
        if (function_.blocks[id].count == 0) continue;
        count_body(function_.blocks[id]);
        count_jumps(id);
      }
    }
    return counters_;
  }

 private:
  void count_body(const passes::Block& block) {
    for (const passes::Op& op : block.ops) {
      const isa::Instruction& instruction = op.instruction;
      report::count_instruction(function_.program, instruction, function_.bytes_of(op), block.count,
                                counters_);
      if (instruction.flow != isa::Flow::IndirectJump) continue;
      const auto leaving = jumps_.tail_calls.find(instruction.address);
      if (jumps_.through_tables.contains(instruction.address)) {
        counters_.add(Counter::JumpTableBranches, block.count);
      } else if (op.new_code != passes::Op::kOriginalBytes) {
        counters_.add_indirect_jump(block.count, block.count);  // in place of a jump to a PLT stub
      } else {
        counters_.add_indirect_jump(block.count,
                                    leaving == jumps_.tail_calls.end() ? 0 : leaving->second);
      }
    }
  }

  void count_jumps(BlockId id) {
    const passes::Block& block = function_.blocks[id];
    uint64_t reaching = block.count;
    for (const rewrite::PlannedJump& jump : plan_[id].used_jumps()) {
      // The jump after a call that is thought not to return is only a guard.
      if (!jump.target.is_block() && !block.branch.is_direct_jump()) continue;
      uint64_t taken = reaching;
      counters_.add(Counter::Instructions, reaching);
      if (jump.condition) {
        const bool is_turned_round = jump.target != block.taken->target;
        taken = std::min(reaching, (is_turned_round ? block.next : block.taken)->count);
        counters_.add_conditional(is_forward(id, jump.target), reaching, taken);
      } else if (jump.target.is_block()) {
        counters_.add(Counter::UnconditionalBranches, taken);
      }
      if (!jump.target.is_block()) {
        report::count_direct_call(function_.program, jump.target.address, taken, counters_);
      }
      reaching -= taken;
    }
  }

  bool is_forward(BlockId from, passes::Target to) const {
    const auto place = [&](BlockId id) { return std::pair(plan_[id].part, plan_[id].offset); };
    return !to.is_block() || place(to.block) > place(from);
  }

  const passes::Function& function_;
  const IndirectJumps& jumps_;
  rewrite::Plan plan_;
  report::Counters counters_;
};

}  // namespace

PredictedStats::PredictedStats(const cfg::Program& program,
                               std::span<const profile::CountedFunction> functions, bool each_pass)
    : program_(program), each_pass_(each_pass) {
  const report::Statistics statistics = report::compute_statistics(program, functions);
  before_ = statistics.total;
  for (const auto& [id, counters] : statistics.functions) originals_[id] = counters;
  for (const profile::CountedFunction& function : functions) {
    for (const profile::CallCount& call : function.calls) {
      const isa::Instruction* site = function.graph.instruction_at(call.site);
      if (site != nullptr && site->flow == isa::Flow::IndirectJump) {
        jumps_.tail_calls[call.site] += call.count;
      }
    }
    for (const BlockId id : function.graph.blocks.ids()) {
      if (function.graph.table_of(id) == nullptr) continue;
      jumps_.through_tables.insert(function.graph.last_instruction(id).address);
    }
  }
  for (const passes::Pass& pass : passes::optimization_passes()) {
    if (pass.run != nullptr) steps_.push_back({pass.name, before_});
  }
  if (!each_pass) steps_.erase(steps_.begin(), steps_.end() - 1);
}

// A function that the passes never see stays in each total as it was.
void PredictedStats::observe(std::string_view pass, const passes::Function& function) {
  const auto step = std::ranges::find(steps_, pass, &Step::pass);
  const auto original = originals_.find(function.graph.function);
  if (step == steps_.end() || original == originals_.end()) return;
  const report::Counters now = LayoutCounter(function, jumps_).count();
  const std::scoped_lock lock(mutex_);
  step->total += now;
  step->total -= original->second;
}

std::string PredictedStats::text() const {
  std::string out;
  for (size_t index = 0; each_pass_ && index < steps_.size(); ++index) {
    out += report::predicted_change_text(
        program_.arch(), "running " + std::string(steps_[index].pass),
        index == 0 ? before_ : steps_[index - 1].total, steps_[index].total);
  }
  return out + report::predicted_change_text(program_.arch(), "all optimizations", before_,
                                             steps_.back().total);
}

}  // namespace temper::cli
