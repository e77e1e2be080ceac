#include "passes/calls/scratch.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <array>

#include "isa/decode.h"
#include "isa/x86/calls.h"

namespace temper::passes {
namespace {

namespace x86 = isa::x86;
using isa::Flow;
using x86::Gpr;
using x86::RegisterMask;

// Arguments come last, since a debugger shows even those that are never read.
constexpr std::array kPreferred{Gpr::Rax, Gpr::R11, Gpr::R10, Gpr::R9, Gpr::R8,
                                Gpr::Rcx, Gpr::Rdx, Gpr::Rsi, Gpr::Rdi};
// Stands for the word below the return address, where assembly may keep data across a call.
constexpr RegisterMask kSlot = x86::mask_of(Gpr::Rsp);
constexpr unsigned kMostSteps = 256;

Gpr choose_from(RegisterMask mask) {
  const auto found =
      std::ranges::find_if(kPreferred, [&](Gpr gpr) { return (mask & x86::mask_of(gpr)) != 0; });
  return found == kPreferred.end() ? Gpr::None : *found;
}

// Follows the original code into callees and along both arms of each branch. Whatever is still
// unread where it cannot follow counts as read.
class SpareSearch {
 public:
  // A return from a function that has not touched the stack goes to `back`, unless that is 0.
  SpareSearch(const elf::Binary& binary, uint64_t start, RegisterMask wanted, uint64_t back = 0)
      : binary_(binary), spare_(wanted), pending_{{start, wanted, back}} {}

  RegisterMask run() && {
    while (!pending_.empty()) {
      Path path = pending_.back();
      pending_.pop_back();
      while ((path.unread &= spare_) != 0 && step(path)) {
      }
      spare_ &= ~path.unread;
    }
    return spare_;
  }

 private:
  struct Path {
    uint64_t address = 0;
    RegisterMask unread = 0;
    uint64_t back = 0;
    bool operator==(const Path&) const = default;
  };

  bool step(Path& path) {
    if (++steps_ > kMostSteps || !binary_.is_executable(path.address)) return false;
    const support::Bytes code = binary_.bytes_from(path.address);
    const auto instruction = isa::decode(isa::Arch::X86_64, code, path.address);
    if (!instruction || instruction->role == isa::Role::Immovable) return false;
    // A probe is a one-byte nop, and its arguments may have no other use.
    if (instruction->role == isa::Role::Padding && instruction->length == 1) return false;
    if (instruction->flow == Flow::Return) {
      spare_ &= ~(path.unread & kSlot);
      path.address = std::exchange(path.back, 0);
      return path.address != 0;
    }
    apply(*instruction, x86::effects_of(*instruction, code), path);

    if (instruction->flow == Flow::Next) {
      path.address = instruction->end();
      return true;
    }
    if (instruction->flow != Flow::Call && !instruction->is_direct_jump()) return false;
    if (instruction->flow == Flow::ConditionalJump)
      fork({instruction->end(), path.unread, path.back});
    fork({instruction->target(), std::exchange(path.unread, 0), path.back});
    return true;
  }

  void apply(const isa::Instruction& instruction, const x86::Effects& effects, Path& path) {
    if (((effects.reads | effects.writes) & kSlot) != 0) path.back = 0;
    const bool takes_slot = instruction.is_call() || effects.verb == x86::Verb::Push ||
                            (effects.verb == x86::Verb::Subtract && effects.first.is(Gpr::Rsp) &&
                             effects.second.immediate >= x86::kPushSize);
    if (takes_slot) path.unread &= ~kSlot;
    spare_ &= ~(path.unread & effects.reads);
    path.unread &= ~effects.kills;
  }

  // Only if it asks something that no earlier path from there did, which ends loops.
  void fork(const Path& path) {
    const auto covers = [&](const Path& old) {
      return old == Path{path.address, old.unread | path.unread, path.back};
    };
    if (path.unread == 0 || std::ranges::any_of(forks_, covers)) return;
    forks_.push_back(path);
    pending_.push_back(path);
  }

  const elf::Binary& binary_;
  RegisterMask spare_;
  absl::InlinedVector<Path, 16> pending_;
  absl::InlinedVector<Path, 32> forks_;
  unsigned steps_ = 0;
};

}  // namespace

std::optional<InliningScratch> find_inlining_scratch(const elf::Binary& binary,
                                                     const isa::Instruction& call,
                                                     uint64_t callee) {
  const RegisterMask on_entry =
      SpareSearch(binary, callee, x86::kCallerSavedGprs | kSlot, call.end()).run();
  const Gpr before = choose_from(on_entry);
  if (before == Gpr::None && (on_entry & kSlot) == 0) return std::nullopt;
  // A debugger shows the result, too.
  const RegisterMask on_return =
      SpareSearch(binary, call.end(), x86::kCallerSavedGprs & ~x86::kResultGprs).run();
  return InliningScratch{before == Gpr::None ? Scratch{Gpr::Rax} : Scratch{before, true},
                         choose_from(on_return)};
}

std::optional<Scratch> find_promotion_scratch(const elf::Binary& binary,
                                              const isa::Instruction& call, uint64_t callee) {
  const x86::Effects effects = x86::effects_of(call, binary.bytes_from(call.address));
  // The register is saved where the return address will go.
  const x86::MemoryAddress& operand = effects.first.memory;
  if (operand.base == Gpr::Rsp && operand.displacement < 0) return std::nullopt;
  const RegisterMask usable = x86::kCallerSavedGprs & ~effects.reads;
  const Gpr spare = choose_from(SpareSearch(binary, callee, usable, call.end()).run());
  return spare == Gpr::None ? Scratch{choose_from(usable)} : Scratch{spare, true};
}

}  // namespace temper::passes
