#include "profile/rewritten/passages.h"

#include <algorithm>
#include <climits>

#include "cfg/graph.h"

namespace temper::profile {

using isa::Flow;

Passage Passages::of(const Move& move, uint64_t return_address) {
  if (move.from == nullptr) return land({}, *move.to, 0);
  const std::optional<isa::Instruction> source = instruction_at(original_, move.from->origin);
  if (!source) return {};
  if (move.to != nullptr && move.to->ends_call) return_address = move.to->origin;
  // Either may be indirect while the other is not: a skipped PLT stub, or a promoted call.
  const bool goes_anywhere = is_indirect(move.from->flow) || source->flow == Flow::IndirectCall ||
                             source->flow == Flow::IndirectJump;
  if (!goes_anywhere && move.to == nullptr) return {};
  std::optional<Route> route = route_after(
      original_, source->address, goes_anywhere ? kAnyIndirect : move.to->origin, return_address);
  if (!route) return {};
  if (!goes_anywhere || move.to == nullptr) return {std::move(*route)};
  const isa::Instruction& last = route->instructions.back();
  if (last.flow != Flow::IndirectJump) return_address = last.is_call() ? last.end() : 0;
  return land(*route, *move.to, return_address);
}

std::optional<uint64_t> Passages::return_address_at(const Executed& to) const {
  const std::optional<uint64_t> site = rewritten_.origin_of_call_before(to.address);
  const auto call = site ? instruction_at(original_, *site) : std::nullopt;
  return call && call->is_call() ? std::optional(call->end()) : std::nullopt;
}

// Continues a route that ends in an indirect branch, or has not begun, as far as `to`.
Passage Passages::land(const Route& route, const Executed& to, uint64_t return_address) {
  if (to.ends_call) return_address = to.origin;
  Passage best{{.return_address = return_address, .cost = UINT_MAX}, to.origin};
  for (const uint64_t landing :
       landings(route.instructions.empty() ? nullptr : &route.instructions.back(), to)) {
    std::optional<Route> rest = route_from(original_, landing, to.origin, return_address);
    if (rest && rest->cost < best.route.cost) best = {std::move(*rest), landing};
  }
  best.route.instructions.insert(best.route.instructions.begin(), route.instructions.begin(),
                                 route.instructions.end());
  return best;
}

// Where the original's indirect branch `source`, or outside code if that is null, may have gone if
// not straight to the origin of `to`.
std::vector<uint64_t> Passages::landings(const isa::Instruction* source, const Executed& to) {
  if (const auto function = rewritten_.undo().function_entered_at(to.address)) return {*function};
  if (source == nullptr || source->flow == Flow::Return) {
    const std::optional<uint64_t> address = return_address_at(to);
    return address ? std::vector{*address} : std::vector<uint64_t>{};
  }
  if (source->flow == Flow::IndirectJump) {
    const std::vector<uint64_t>& cases = cases_of(source->address);
    if (std::ranges::binary_search(cases, to.origin)) return {};
    if (!cases.empty()) return cases;
  }
  const std::optional<cfg::FunctionId> callee = original_.function_containing(to.origin);
  const bool leaves = callee && callee != original_.function_containing(source->address);
  return leaves ? std::vector{original_[*callee].address} : std::vector<uint64_t>{};
}

// The targets of the jump's table, sorted.
const std::vector<uint64_t>& Passages::cases_of(uint64_t jump) {
  const std::optional<cfg::FunctionId> function = original_.function_containing(jump);
  if (function && tables_read_.insert(*function).second) {
    const cfg::Graph graph = cfg::build_graph(original_, *function);
    for (const cfg::JumpTable& table : graph.tables) {
      std::vector<uint64_t>& cases = cases_[graph.instructions[table.jump].address];
      cases = table.targets;
      std::ranges::sort(cases);
      cases.erase(std::unique(cases.begin(), cases.end()), cases.end());
    }
  }
  return cases_[jump];
}

}  // namespace temper::profile
