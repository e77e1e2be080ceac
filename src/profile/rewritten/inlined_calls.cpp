// The map does not say which call a copy of a callee was inlined for, and whatever is made up for a
// call has the call as its origin, whether it comes before the callee or after:
//
//   push (the call)   ...the callee, less its return...   pop (the call)   what follows the call
//
// The moves tell both. The way into a callee passes its call, and no route leads out of it to that.

#include "profile/rewritten/inlined_calls.h"

namespace temper::profile {
namespace {

using isa::Flow;

bool is_call(const Executed& executed) { return isa::Instruction{.flow = executed.flow}.is_call(); }

class Finder {
 public:
  Finder(Moves& moves, Passages& passages, const cfg::Program& original)
      : moves_(moves), passages_(passages), original_(original) {}

  ReturnAddresses run() && {
    moves_.for_each([&](const Move& move) {
      if (crosses_functions(move)) pass_on(move);
    });
    while (!pending_.empty()) {
      Executed* from = pending_.back();
      pending_.pop_back();
      moves_.for_each_from(*from, [&](const Move& move) { pass_on(move); });
    }

    std::vector<Move> ways_out;
    moves_.for_each([&](const Move& move) {
      if (leaves_callee(move)) ways_out.push_back(move);
    });
    std::erase_if(ways_out, [&](const Move& move) {
      if (tail_call_from(*move.to) != nullptr) return false;
      end_call(*move.to);
      return true;
    });
    for (const Move& move : ways_out) join_tail_call(move);
    return std::move(return_addresses_);
  }

 private:
  uint64_t return_address_of(const Executed* executed) const {
    const auto found = return_addresses_.find(executed);
    return found == return_addresses_.end() ? 0 : found->second;
  }

  // The original's call, if `executed` was made up for one.
  std::optional<isa::Instruction> call_behind(const Executed& executed) const {
    if (!executed.is_made_up || executed.ends_call) return std::nullopt;
    const std::optional<isa::Instruction> call = instruction_at(original_, executed.origin);
    return call && call->is_call() ? call : std::nullopt;
  }

  bool crosses_functions(const Move& move) const {
    if (move.from == nullptr || move.to == nullptr || move.from->flow == Flow::Return) return false;
    return move.to->origin != move.from->origin + move.from->length &&
           original_.function_containing(move.from->origin) !=
               original_.function_containing(move.to->origin);
  }

  void pass_on(const Move& move) {
    if (move.to == nullptr || return_addresses_.contains(move.to) || is_call(*move.from)) return;
    if (passages_.enters_function(*move.to) || call_behind(*move.to)) return;
    uint64_t address = return_address_of(move.from);
    if (!move.stays()) address = passages_.of(move, address).route.return_address;
    if (address == 0) return;
    return_addresses_[move.to] = address;
    pending_.push_back(move.to);
  }

  bool leaves_callee(const Move& move) const {
    const auto call = move.to == nullptr || move.stays() ? std::nullopt : call_behind(*move.to);
    if (!call || passages_.enters_function(*move.to)) return false;
    if (move.from == nullptr || move.from->flow == Flow::Return) {
      const std::optional<uint64_t> start = passages_.return_address_at(*move.to);
      return start && (*start == call->end() || !route_from(original_, *start, call->address, 0));
    }
    if (is_call(*move.from) || move.from->flow == Flow::IndirectJump) return false;
    const uint64_t known = return_address_of(move.from);
    return !route_after(original_, move.from->origin, call->address,
                        known == call->end() ? 0 : known);
  }

  // The callee's tail call may have become a call from its host, which `first` prepares.
  static Executed* tail_call_from(Executed& first) {
    Executed* each = &first;
    while (!is_call(*each) && each->onward != 0 && each[1].is_made_up &&
           each[1].origin == first.origin) {
      ++each;
    }
    return is_call(*each) ? each : nullptr;
  }

  void end_call(Executed& first) {
    const std::optional<isa::Instruction> call = call_behind(first);
    if (!call) return;
    for (std::vector<Executed*> rest{&first}; !rest.empty();) {
      Executed& each = *rest.back();
      rest.pop_back();
      if (!each.is_made_up || each.origin != call->address) continue;
      each.origin = call->end();
      each.ends_call = true;
      moves_.for_each_from(each, [&](const Move& move) {
        if (move.to != nullptr) rest.push_back(move.to);
      });
    }
  }

  void join_tail_call(const Move& move) {
    const bool is_return = move.from == nullptr || move.from->flow == Flow::Return;
    const uint64_t origin = is_return ? *passages_.return_address_at(*move.to) : move.from->origin;
    const Executed* last = tail_call_from(*move.to);
    for (Executed* each = move.to; last != nullptr && each <= last; ++each) each->origin = origin;
  }

  Moves& moves_;
  Passages& passages_;
  const cfg::Program& original_;
  ReturnAddresses return_addresses_;
  std::vector<Executed*> pending_;
};

}  // namespace

ReturnAddresses find_inlined_calls(Moves& moves, Passages& passages, const cfg::Program& original) {
  return Finder(moves, passages, original).run();
}

}  // namespace temper::profile
