#include "passes/peepholes.h"

#include <algorithm>
#include <utility>

#include "isa/x86/effects.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;
using x86::Effects;
using x86::Gpr;
using x86::RegisterMask;
using x86::Verb;

constexpr RegisterMask kEverything = x86::kAllGprs | x86::kStatusFlags;
// Unwind rules may be based on these.
constexpr RegisterMask kFrameGprs = x86::mask_of(Gpr::Rsp) | x86::mask_of(Gpr::Rbp);

// Arithmetic or a move on registers alone, which cannot fault.
bool is_pure(const Effects& effects) {
  switch (effects.verb) {
    case Verb::LoadAddress:
      return effects.first.is_register();
    case Verb::Move:
    case Verb::ZeroExtend:
    case Verb::SignExtend:
    case Verb::Add:
    case Verb::Subtract:
    case Verb::And:
    case Verb::Compare:
      return effects.first.is_register() &&
             (effects.second.is_register() || effects.second.is_immediate());
    default:
      return false;
  }
}

bool is_move(const Effects& effects, Gpr to, Gpr from) {
  return effects.verb == Verb::Move && effects.first.is(to) && effects.second.is(from) &&
         effects.first.bits == 64;
}

class BlockTidier {
 public:
  BlockTidier(Function& function, Block& block)
      : function_(function), ops_(block.ops), is_dropped_(ops_.size()) {
    for (const Op& op : ops_) {
      const isa::Instruction& instruction = op.instruction;
      // A nop may be a probe, which reads any register.
      const bool is_plain = op.new_code == Op::kOriginalBytes &&
                            instruction.flow == isa::Flow::Next &&
                            instruction.role != isa::Role::Padding;
      const support::Bytes code = function.program.binary().bytes_from(instruction.address);
      effects_.push_back(is_plain ? x86::effects_of(instruction, code)
                                  : Effects{.reads = kEverything});
    }
  }

  void run() && {
    drop_dead();
    drop_redundant();
    std::vector<Op> kept;
    for (size_t i = 0; i < ops_.size(); ++i) {
      if (!is_dropped_[i]) kept.push_back(shortened(ops_[i], effects_[i]));
    }
    ops_ = std::move(kept);
  }

 private:
  // An instruction that may fault shows every register to a signal handler or a landing pad.
  void drop_dead() {
    RegisterMask live = kEverything;
    for (size_t i = ops_.size(); i-- != 0;) {
      const Effects& effects = effects_[i];
      if (!is_pure(effects)) {
        live = kEverything;
      } else if ((effects.writes & (live | kFrameGprs)) == 0) {
        is_dropped_[i] = true;
      } else {
        live = (live & ~effects.kills) | effects.reads;
      }
    }
  }

  void drop_redundant() {
    for (size_t i = 0; i < ops_.size(); ++i) {
      const Gpr to = effects_[i].first.gpr;
      const Gpr from = effects_[i].second.gpr;
      const bool moves_back = i != 0 && !is_dropped_[i - 1] && is_move(effects_[i - 1], from, to);
      if (is_move(effects_[i], to, from) && (to == from || moves_back)) is_dropped_[i] = true;
      if (is_empty_frame(i)) std::fill_n(is_dropped_.begin() + i, 3, true);
    }
  }

  bool is_empty_frame(size_t i) const {
    return i + 2 < ops_.size() && effects_[i].verb == Verb::Push &&
           effects_[i].first.is(Gpr::Rbp) && is_move(effects_[i + 1], Gpr::Rbp, Gpr::Rsp) &&
           effects_[i + 2].verb == Verb::Pop && effects_[i + 2].first.is(Gpr::Rbp);
  }

  Op shortened(const Op& op, const Effects& effects) {
    if (!effects.first.is_register() || effects.first.bits < 32 || !effects.second.is_immediate()) {
      return op;
    }
    const int64_t value = effects.second.immediate;
    std::optional<x86::Encoded> code;
    if (effects.verb == Verb::Compare && value == 0) {
      code = x86::encode_test(effects.first.gpr, effects.first.bits);
    } else if (effects.verb == Verb::Move && effects.first.bits == 64 &&
               std::in_range<uint32_t>(value)) {
      code = x86::encode_constant(effects.first.gpr, value);
    }
    const bool is_shorter = code && code->length < op.instruction.length;
    return is_shorter ? function_.make_op(*code, op.instruction.address) : op;
  }

  Function& function_;
  std::vector<Op>& ops_;
  std::vector<Effects> effects_;
  std::vector<bool> is_dropped_;
};

}  // namespace

void apply_peepholes(Function& function) {
  for (Block& block : function.blocks) {
    if (block.count != 0) BlockTidier(function, block).run();
  }
}

}  // namespace temper::passes
