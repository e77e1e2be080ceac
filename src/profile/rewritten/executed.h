#pragma once

#include <optional>
#include <span>
#include <vector>

#include "elf/origin_map.h"
#include "elf/undo_record.h"
#include "isa/instruction.h"
#include "profile/binary_counts.h"

namespace temper::profile {

// A binary that temper wrote, with what it says of its original.
class RewrittenBinary {
 public:
  explicit RewrittenBinary(const elf::Binary& binary);

  const elf::Binary& binary() const { return binary_; }
  const elf::UndoRecord& undo() const { return undo_; }
  // Null outside the copies.
  const elf::CopiedRun* run_at(uint64_t address) const;
  // kOutside for added code that stands for none, such as the runtime of an instrumented binary.
  uint64_t origin_of(uint64_t address) const;
  // The origin of what lies before `address` in a copy, if that is a call or could stand for one.
  std::optional<uint64_t> origin_of_call_before(uint64_t address) const;

 private:
  const elf::Binary& binary_;
  elf::UndoRecord undo_;
  uint64_t first_added_;
  elf::OriginMap map_;
};

// An instruction of a rewritten binary that traces ran over, or branched from or to.
struct Executed {
  uint64_t address = 0;
  uint64_t origin = kOutside;
  uint64_t count = 0;
  // How often it went straight on, to the next in the list.
  uint64_t onward = 0;
  uint8_t length = 0;
  isa::Flow flow = isa::Flow::Next;
  // It need not be all that stands for its origin.
  bool is_made_up = false;
  // An inlined callee returns to it.
  bool ends_call = false;
};

// From one instruction to the next that ran. Either end is null if it stands for no original code.
struct Move {
  Executed* from;
  Executed* to;
  uint64_t count;
  uint64_t mispredicts = 0;

  // Several instructions may stand for one, and a move among those is none in the original.
  bool stays() const {
    return from != nullptr && to != nullptr && from->origin == to->origin &&
           (from->is_made_up || to->is_made_up);
  }
};

// Traces, taken apart. A range that the code cannot run straight through is left out.
class Moves {
 public:
  // `counts` must outlive this.
  Moves(const RewrittenBinary& rewritten, const BinaryCounts& counts);

  // In address order.
  std::span<Executed> instructions() { return executed_; }
  void for_each(absl::FunctionRef<void(const Move&)> visit);
  void for_each_from(Executed& from, absl::FunctionRef<void(const Move&)> visit);

 private:
  Executed* at(uint64_t address);
  Move move_of(const BranchCount& branch);

  const std::vector<BranchCount>& branches_;
  std::vector<Executed> executed_;
};

}  // namespace temper::profile
