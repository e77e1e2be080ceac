#include "source/convert/tree.h"

#include <algorithm>

#include "source/convert/estimate.h"
#include "source/convert/runs.h"
#include "source/convert/symbols.h"

namespace temper::source {
namespace {

using dwarf::ScopeId;

// The count of the first line, which runs once a call unless a loop starts on it.
uint64_t estimate_head(const Instance& body) {
  const auto line = body.positions.begin();
  const auto call = body.inlined.begin();
  uint64_t head = line != body.positions.end() ? line->second.count : 0;
  if (call != body.inlined.end() &&
      (line == body.positions.end() || call->first.position < line->first)) {
    head = call->second.head;
  }
  return std::max<uint64_t>(head, body.total != 0 ? 1 : 0);
}

class TreeBuilder {
 public:
  explicit TreeBuilder(const Subject& subject)
      : subject_(subject),
        scopes_(subject.map.scopes),
        sightings_(find_sightings(subject)),
        estimator_(subject, sightings_.list) {
    for (const ScopeId id : support::IdRange(subject.root, subject.scope_count())) {
      if (is_needed(id)) add_call(id);
    }
    std::ranges::sort(calls_, {}, [](const Call& call) {
      return std::tie(call.caller, call.site, call.column, call.scope);
    });
  }

  Instance build(ScopeId id) const {
    const dwarf::Routine& routine = subject_.routine_of(id);
    const ScopeUse& use = sightings_.scopes[subject_.slot(id)];
    Instance body{
        .file = subject_.map.files[routine.file], .line = routine.line, .total = use.bytes_run};
    if (!use.ran && !subject_.is_for_gcc()) return body;

    const std::span<const Sighting> seen =
        std::ranges::equal_range(sightings_.list, id, {}, &Sighting::scope);
    for_each_run(
        seen, [](const Sighting& s) { return s.position; },
        [&](std::span<const Sighting> run) { add_position(run, body); });
    const std::span<const Call> calls = std::ranges::equal_range(calls_, id, {}, &Call::caller);
    for_each_run(
        calls, [](const Call& call) { return std::tie(call.site, call.column); },
        [&](std::span<const Call> copies) { add_inlined(copies, body); });
    body.head = estimate_head(body);
    return body;
  }

 private:
  struct Call {
    ScopeId caller{};
    CallSite site;  // has no callee if the reader could not look it up
    uint32_t column = 0;
    ScopeId scope{};
  };

  bool is_needed(ScopeId id) const {
    if (!scopes_[id].is_inlined() || !sightings_.scopes[subject_.slot(id)].is_seen) return false;
    return subject_.is_for_gcc() || sightings_.scopes[subject_.slot(scopes_[id].parent)].ran;
  }

  void add_call(ScopeId id) {
    const dwarf::Scope& scope = scopes_[id];
    const std::optional<Position> position = subject_.position(scope.call, scope.parent);
    const CallSite site =
        position ? CallSite{*position, subject_.routine_of(id).symbol()} : CallSite{};
    calls_.push_back({scope.parent, site, scope.call.column, id});
  }

  void add_position(std::span<const Sighting> seen, Instance& body) const {
    Tally tally;
    uint64_t indirect_calls = 0;
    for (const Sighting& s : std::ranges::equal_range(seen, Sign::Call, {}, &Sighting::sign)) {
      const uint64_t count = subject_.function.block_counts[s.block];
      if (count == 0) continue;
      const isa::Instruction& call = subject_.function.graph.instructions[s.instruction];
      add_targets(subject_.program, calls_at(subject_.function, call.address), tally);
      if (call.flow == isa::Flow::IndirectCall || call.flow == isa::Flow::IndirectJump)
        indirect_calls += count;
    }
    if (const std::optional<uint64_t> count = estimator_.count(seen)) {
      tally.count = *count;
    } else if (indirect_calls != 0 && !tally.targets.empty()) {
      tally.count = indirect_calls;
    } else {
      return;
    }
    body.positions.emplace_hint(body.positions.end(), seen[0].position, std::move(tally));
  }

  // GCC shows a split part that it inlined back as a call to the function from its own first line.
  bool is_own_part(const Call& call) const {
    return subject_.maker.family == Family::Gcc && call.site.position.line == 0 &&
           call.site.callee == subject_.routine_of(call.caller).symbol();
  }

  void add_inlined(std::span<const Call> copies, Instance& body) const {
    const Call& call = copies[0];
    Instance sum = build(call.scope);
    for (const Call& copy : copies.subspan(1)) add(sum, build(copy.scope));
    if (is_own_part(call)) {
      sum.positions.erase(Position{});
      return add(body, std::move(sum));
    }
    body.total += sum.total;
    if (call.site.callee.empty()) return;
    Instance& shared = body.inlined[call.site];
    // Each of several calls that the reader cannot tell apart gets the profile that they share, so
    // that must not be their sum.
    const uint64_t total = shared.total + sum.total;
    raise(shared, std::move(sum));
    shared.total = total;
  }

  const Subject& subject_;
  const support::IdVector<ScopeId, dwarf::Scope>& scopes_;
  const Sightings sightings_;
  const Estimator estimator_;
  std::vector<Call> calls_;
};

}  // namespace

Instance build_tree(const Subject& subject) { return TreeBuilder(subject).build(subject.root); }

}  // namespace temper::source
