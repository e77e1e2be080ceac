// A copy's branches are not its original's: some are inverted, some gone and some new. So traces
// are taken apart into moves from one instruction to the next, each move becomes a route between
// the two origins, and the routes are put together into the original's own runs and branches.

#include "profile/rewritten/retrace.h"

#include <algorithm>

#include "profile/flow/range_builder.h"
#include "profile/rewritten/inlined_calls.h"

namespace temper::profile {
namespace {

// An instruction of the original.
struct Visit {
  uint64_t address;
  int64_t count;
  uint64_t onward = 0;
};

class Retracer {
 public:
  Retracer(const RewrittenBinary& rewritten, const cfg::Program& original,
           const BinaryCounts& counts)
      : moves_(rewritten, counts),
        passages_(rewritten, original),
        return_addresses_(find_inlined_calls(moves_, passages_, original)) {}

  BinaryCounts run() && {
    visits_.reserve(moves_.instructions().size() + moves_.instructions().size() / 4);
    for (const Executed& each : moves_.instructions()) {
      visits_.push_back({each.origin, static_cast<int64_t>(each.count)});
    }
    moves_.for_each([&](const Move& move) { add(move); });
    join_visits();
    normalize(out_);
    return std::move(out_);
  }

 private:
  void add(const Move& move) {
    const auto count = static_cast<int64_t>(move.count);
    if (move.from == nullptr && move.to == nullptr) return;
    if (move.stays()) {
      visit_of(*move.from).count -= count;
      return;
    }
    const auto inlined = return_addresses_.find(move.from);
    const Passage passage =
        passages_.of(move, inlined == return_addresses_.end() ? 0 : inlined->second);
    if (move.from == nullptr) out_.branches.push_back({kOutside, passage.landing, move.count});
    const auto& route = passage.route.instructions;
    const uint64_t goal = move.to == nullptr ? kOutside : move.to->origin;
    for (size_t index = 0; index < route.size(); ++index) {
      const isa::Instruction& each = route[index];
      const uint64_t next = index + 1 < route.size() ? route[index + 1].address : goal;
      const bool did_run = index == 0 && move.from != nullptr;
      Visit& visit =
          did_run ? visit_of(*move.from) : visits_.emplace_back(Visit{each.address, count});
      if (next == each.end() && each.may_continue() && !each.is_call()) {
        visit.onward += move.count;
      } else {
        out_.branches.push_back({each.address, next, move.count, did_run ? move.mispredicts : 0});
      }
    }
  }

  Visit& visit_of(const Executed& executed) {
    return visits_[&executed - moves_.instructions().data()];
  }

  void join_visits() {
    std::ranges::stable_sort(visits_, {}, &Visit::address);
    RangeBuilder ranges(out_.ranges);
    for (size_t index = 0; index < visits_.size() && visits_[index].address != kOutside;) {
      Visit sum = visits_[index];
      for (++index; index < visits_.size() && visits_[index].address == sum.address; ++index) {
        sum.count += visits_[index].count;
        sum.onward += visits_[index].onward;
      }
      ranges.add(sum.address, sum.address, std::max<int64_t>(sum.count, 0), sum.onward);
    }
  }

  Moves moves_;
  Passages passages_;
  ReturnAddresses return_addresses_;
  // Those of the instructions that ran, then those that the copies skipped.
  std::vector<Visit> visits_;
  BinaryCounts out_;
};

}  // namespace

BinaryCounts retrace(const RewrittenBinary& rewritten, const cfg::Program& original,
                     const BinaryCounts& counts) {
  return Retracer(rewritten, original, counts).run();
}

}  // namespace temper::profile
