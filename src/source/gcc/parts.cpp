#include "source/gcc/parts.h"

#include <algorithm>

#include "source/names.h"
#include "support/text.h"

namespace temper::source::gcc {
namespace {

struct Tail {
  Instance body;
  uint64_t calls_from_heads = 0;
};
using Tails = std::map<Declaration, Tail>;

// The call from a head to its tail is on the line of the declaration.
uint64_t take_calls_to_tail(std::string_view name, Instance& head) {
  uint64_t calls = 0;
  for (auto& [position, tally] : head.positions) {
    if (position.line != 0) break;
    if (const auto target = tally.targets.extract(name)) calls += target.mapped();
  }
  return calls;
}

void graft(std::string_view name, Instance& head, Tails& tails) {
  for (auto& [site, callee] : head.inlined) graft(site.callee, callee, tails);
  const auto found = tails.find(declaration_of(name, head));
  if (found == tails.end()) return;
  const uint64_t calls = take_calls_to_tail(name, head);
  found->second.calls_from_heads += calls;
  Instance share = found->second.body;
  scale(share, std::min(1.0, support::ratio(calls, share.head)));
  share.head = 0;
  add(head, std::move(share));
}

}  // namespace

void rejoin_parts(Profile& profile) {
  Tails tails;
  for (Function& function : profile.functions) {
    if (!function.is_part) continue;
    function.body.positions.erase(Position{});
    add(tails[declaration_of(function.name, function.body)].body, function.body);
  }
  if (tails.empty()) return;
  for (Function& function : profile.functions) {
    if (!function.is_part) graft(function.name, function.body, tails);
  }
  // What no head accounts for stays with the function's own body.
  for (Function& function : profile.functions) {
    if (!function.is_part) continue;
    const Tail& tail = tails.at(declaration_of(function.name, function.body));
    scale(function.body, 1 - std::min(1.0, support::ratio(tail.calls_from_heads, tail.body.head)));
  }
  std::erase_if(profile.functions, [](const Function& f) { return f.body.total == 0; });
}

}  // namespace temper::source::gcc
