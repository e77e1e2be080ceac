#include "profile/rewritten/routes.h"

#include "isa/decode.h"

namespace temper::profile {
namespace {

using isa::Flow;

// Layout alone removes what costs 1. A route is worth at most a dozen instructions that do work.
constexpr unsigned kWorkCost = 8;
constexpr unsigned kMostCost = 12 * kWorkCost;

unsigned cost_of_skipping(const isa::Instruction& instruction) {
  if (instruction.flow == Flow::ConditionalJump) return 3 * kWorkCost;
  const bool is_idle =
      instruction.role == isa::Role::Padding || instruction.role == isa::Role::LandingMark;
  return instruction.flow == Flow::Next && !is_idle ? kWorkCost : 1;
}

class Search {
 public:
  Search(const cfg::Program& program, uint64_t goal) : program_(program), goal_(goal) {}

  void arrive(uint64_t address, uint64_t return_address, unsigned cost) {
    if (cost >= (best_ ? best_->cost : kMostCost)) return;
    if (address == goal_) {
      best_ = {so_far_, return_address, cost};
    } else if (const auto instruction = instruction_at(program_, address)) {
      run(*instruction, return_address, cost + cost_of_skipping(*instruction));
    }
  }

  void run(const isa::Instruction& instruction, uint64_t return_address, unsigned cost) {
    so_far_.push_back(instruction);
    if (goal_ == kAnyIndirect && is_indirect(instruction.flow)) {
      if (!best_ || cost < best_->cost) best_ = {so_far_, return_address, cost};
    } else if (instruction.flow == Flow::Return) {
      if (return_address != 0) arrive(return_address, 0, cost);
    } else if (instruction.flow == Flow::Call) {
      arrive(instruction.target(), instruction.end(), cost);
    } else if (instruction.flow == Flow::Jump) {
      arrive(instruction.target(), return_address, cost);
    } else if (instruction.flow == Flow::ConditionalJump) {
      // The side that meets the goal at once spares the search of the other.
      const bool jumps_there = instruction.target() == goal_ && instruction.end() != goal_;
      arrive(jumps_there ? instruction.target() : instruction.end(), return_address, cost);
      arrive(jumps_there ? instruction.end() : instruction.target(), return_address, cost);
    } else if (instruction.flow == Flow::Next) {
      arrive(instruction.end(), return_address, cost);
    }
    so_far_.pop_back();
  }

  std::optional<Route> best() && { return std::move(best_); }

 private:
  const cfg::Program& program_;
  uint64_t goal_;
  decltype(Route::instructions) so_far_;
  std::optional<Route> best_;
};

}  // namespace

bool is_indirect(Flow flow) {
  return flow == Flow::IndirectJump || flow == Flow::IndirectCall || flow == Flow::Return;
}

std::optional<isa::Instruction> instruction_at(const cfg::Program& program, uint64_t address) {
  return isa::decode(program.arch(), program.binary().bytes_from(address), address);
}

std::optional<Route> route_after(const cfg::Program& program, uint64_t start, uint64_t goal,
                                 uint64_t return_address) {
  Search search(program, goal);
  if (const auto first = instruction_at(program, start)) search.run(*first, return_address, 0);
  return std::move(search).best();
}

std::optional<Route> route_from(const cfg::Program& program, uint64_t start, uint64_t goal,
                                uint64_t return_address) {
  Search search(program, goal);
  search.arrive(start, return_address, 0);
  return std::move(search).best();
}

}  // namespace temper::profile
