#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <vector>

#include "elf/origin_map.h"

namespace temper::dwarf {

// What a rewrite did to the code, looked up by the original's addresses.
class CodeMoves {
 public:
  using Range = support::AddressRange;

  // `runs` are in address order. `entries` gives the start of each copy by
  // its function's address. `patches` are the jumps written over the original.
  CodeMoves(std::vector<elf::CopiedRun> runs, absl::flat_hash_map<uint64_t, uint64_t> entries,
            std::vector<Range> patches);

  // The runs that stand for any of the original's `ranges`, in address order.
  std::vector<const elf::CopiedRun*> runs_from(std::span<const Range> ranges) const;
  // Whether control passes through the run whenever the original would reach its origin. That is
  // not so of padding, or of a jump that only one path to the origin takes.
  bool is_principal(const elf::CopiedRun& run) const { return !is_extra_[&run - runs_.data()]; }

  // Where the copies of `ranges` are: in address order, and joined where they touch.
  std::vector<Range> translate(std::span<const Range> ranges) const;
  // The copy of the first instruction in `range` that has one.
  std::optional<uint64_t> start_of(Range range) const;
  // The copy of the instruction at `address`.
  std::optional<uint64_t> copy_of(uint64_t address) const {
    return start_of({address, address + 1});
  }
  // The end of the copy of the call or jump that ends at `address`.
  std::optional<uint64_t> return_address(uint64_t address) const;
  std::optional<uint64_t> entry_of(uint64_t function) const;

  // The patch that a breakpoint at `address` would corrupt.
  std::optional<Range> patch_around(uint64_t address) const;
  bool has_patch_in(Range range) const;

 private:
  struct Source {
    uint64_t origin;
    uint64_t reach;  // the furthest that this run or an earlier one ends
    uint32_t run;
  };

  // In the order of their origins.
  template <class Visit>
  void for_each_run_from(Range range, const Visit& visit) const;

  std::vector<elf::CopiedRun> runs_;
  absl::flat_hash_map<uint64_t, uint64_t> entries_;
  std::vector<Range> patches_;
  std::vector<Source> sources_;
  std::vector<bool> is_extra_;
};

// A debugger puts a breakpoint in just one place for each entry that describes a function, so
// wherever a function was inlined gets an entry of its own.
struct Moves {
  CodeMoves all;
  std::optional<CodeMoves> of_own_copies;                                  // unless that is all
  absl::flat_hash_map<uint64_t, std::vector<CodeMoves>> of_inlined_calls;  // by callee's address
};

}  // namespace temper::dwarf
