#pragma once

// An unwind entry is a program whose effect depends on the order of the code, so it cannot move
// with the blocks. Here it is run once, into the state at each address; a copy's entry is then
// written as the differences between the states of neighbouring instructions.

#include <optional>
#include <vector>

#include "support/writer.h"
#include "unwind/frame_table.h"

namespace temper::unwind {

constexpr uint32_t kStackPointer = 7;  // x86-64's, as DWARF numbers it

// Where a caller's register is kept.
struct SavedRegister {
  enum class How : uint8_t {
    Undefined,
    Unchanged,
    AtOffset,
    IsOffset,
    InRegister,
    AtExpression,
    IsExpression
  };
  uint32_t number = 0;
  How how = How::Undefined;
  int64_t value = 0;  // a factored offset, a register, or an index in FrameRules::expressions

  bool operator==(const SavedRegister&) const = default;
};
// Sorted by number.
using SavedRegisters = std::vector<SavedRegister>;

struct FrameState {
  static constexpr uint32_t kByExpression = UINT32_MAX;

  uint32_t cfa_register = 0;
  int32_t cfa_offset = 0;  // or an index in FrameRules::expressions
  uint32_t saved = 0;      // index in FrameRules::saved_sets
  uint32_t pushed_arguments = 0;

  bool operator==(const FrameState&) const = default;
};

struct FrameRow {
  uint64_t address = 0;
  FrameState state;
};

struct FrameRules {
  const Cie* cie = nullptr;
  FrameState initial;          // as the common entry leaves it
  std::vector<FrameRow> rows;  // in address order, from the first byte on
  std::vector<SavedRegisters> saved_sets;
  std::vector<support::Bytes> expressions;

  FrameState state_at(uint64_t address) const;
  // The addresses around `address` that share its state.
  support::AddressRange extent_of_row_at(uint64_t address) const;
  // Whether it starts as x86-64 functions usually do, and has no expressions.
  bool is_plain() const;
  // Takes in the rows that `other` has for `code`, which lies outside this entry. Both are plain.
  void absorb(const FrameRules& other, support::AddressRange code);
  // Appends the instructions that turn one state into the other.
  void encode_change(support::Writer& out, const FrameState& from, const FrameState& to) const;
};

// Whether two states, each of its own entry, say the same.
bool are_equivalent(const FrameRules& rules, const FrameState& state, const FrameRules& other_rules,
                    const FrameState& other);

// Nothing if the entry is malformed, or holds a rule that is tied to the code's address.
std::optional<FrameRules> read_frame_rules(const Fde& fde);

// Whether the stack at the entry's first byte differs from that just after a call, which marks
// the code as part of another function.
bool starts_inside_frame(const Fde& fde, uint16_t elf_machine);

void encode_advance(support::Writer& out, uint64_t distance);

}  // namespace temper::unwind
