#include "unwind/frame_rules.h"

#include <dwarf.h>

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/reader.h"

namespace temper::unwind {
namespace {

using How = SavedRegister::How;

constexpr uint8_t kOperandBits = 0x3f;
constexpr uint32_t kReturnAddress = 16;
// Far above any compiler's output; they keep a hostile entry from taking quadratic time.
constexpr size_t kMostRegisters = 256;
constexpr size_t kMostSavedSets = 4096;

const SavedRegister* find_register(const SavedRegisters& set, uint32_t number) {
  const auto found = std::ranges::find(set, number, &SavedRegister::number);
  return found == set.end() ? nullptr : &*found;
}

class Interpreter {
 public:
  explicit Interpreter(const Fde& fde) : address_(fde.code.begin) { rules_.cie = fde.cie; }

  FrameRules run(const Fde& fde) && {
    execute(fde.cie->instructions);
    rules_.initial = current();
    execute(fde.instructions);
    advance(0);
    return std::move(rules_);
  }

 private:
  void execute(support::Bytes instructions) {
    support::Reader in(instructions, "unwind entry");
    while (!in.at_end()) step(in);
  }

  void step(support::Reader& in) {
    const uint8_t opcode = in.u8();
    const uint8_t packed = opcode & kOperandBits;
    switch (opcode > kOperandBits ? opcode - packed : opcode) {
      case DW_CFA_nop:
        return;
      case DW_CFA_advance_loc:
        return advance(packed);
      case DW_CFA_advance_loc1:
        return advance(in.u8());
      case DW_CFA_advance_loc2:
        return advance(in.u16());
      case DW_CFA_advance_loc4:
        return advance(in.u32());
      case DW_CFA_offset:
        return save({packed, How::AtOffset, static_cast<int64_t>(in.uleb())});
      case DW_CFA_offset_extended:
        return save({number(in), How::AtOffset, static_cast<int64_t>(in.uleb())});
      case DW_CFA_offset_extended_sf:
        return save({number(in), How::AtOffset, in.sleb()});
      case DW_CFA_val_offset:
        return save({number(in), How::IsOffset, static_cast<int64_t>(in.uleb())});
      case DW_CFA_val_offset_sf:
        return save({number(in), How::IsOffset, in.sleb()});
      case DW_CFA_undefined:
        return save({number(in), How::Undefined});
      case DW_CFA_same_value:
        return save({number(in), How::Unchanged});
      case DW_CFA_register:
        return save({number(in), How::InRegister, number(in)});
      case DW_CFA_expression:
        return save({number(in), How::AtExpression, expression(in)});
      case DW_CFA_val_expression:
        return save({number(in), How::IsExpression, expression(in)});
      case DW_CFA_restore:
        return restore(packed);
      case DW_CFA_restore_extended:
        return restore(number(in));
      case DW_CFA_remember_state:
        return remembered_.push_back(current());
      case DW_CFA_restore_state:
        return recall(in);
      case DW_CFA_GNU_args_size:
        state_.pushed_arguments = in.uleb();
        return;
      case DW_CFA_AARCH64_negate_ra_state:
        return;  // does not move the frame, and AArch64 entries are not rewritten
      default:
        return define_cfa(opcode, in);
    }
  }

  void define_cfa(uint8_t opcode, support::Reader& in) {
    if (opcode == DW_CFA_def_cfa_expression) {
      state_.cfa_register = FrameState::kByExpression;
      state_.cfa_offset = expression(in);
      return;
    }
    const bool sets_both = opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_sf;
    if (!sets_both && state_.cfa_register == FrameState::kByExpression) {
      in.fail_damaged("half a rule follows an expression");
    }
    if (sets_both || opcode == DW_CFA_def_cfa_register) state_.cfa_register = number(in);
    if (opcode == DW_CFA_def_cfa || opcode == DW_CFA_def_cfa_offset) {
      set_cfa_offset(in.uleb(), in);
    } else if (opcode == DW_CFA_def_cfa_sf || opcode == DW_CFA_def_cfa_offset_sf) {
      set_cfa_offset(static_cast<uint64_t>(in.sleb()) * rules_.cie->data_alignment, in);
    } else if (opcode != DW_CFA_def_cfa_register) {
      in.fail_damaged("unknown instruction");
    }
  }

  void set_cfa_offset(uint64_t offset, const support::Reader& in) {
    if (!std::in_range<int32_t>(static_cast<int64_t>(offset))) in.fail_damaged("frame over 2 GiB");
    state_.cfa_offset = static_cast<int32_t>(offset);
  }

  static uint32_t number(support::Reader& in) {
    const uint64_t number = in.uleb();
    if (number >= kMostRegisters) in.fail_damaged("unknown register");
    return number;
  }

  int32_t expression(support::Reader& in) {
    const support::Bytes bytes = in.bytes(in.uleb());
    constexpr std::array<uint8_t, 2> kReadProgramCounter{DW_OP_breg16, 0};
    if (!std::ranges::search(bytes, kReadProgramCounter).empty()) in.fail_damaged("not movable");
    rules_.expressions.push_back(bytes);
    return static_cast<int32_t>(rules_.expressions.size() - 1);
  }

  void save(const SavedRegister& rule) {
    forget(rule.number);
    saved_.insert(std::ranges::lower_bound(saved_, rule.number, {}, &SavedRegister::number), rule);
  }

  void forget(uint32_t number) {
    std::erase_if(saved_, [&](const SavedRegister& rule) { return rule.number == number; });
    saved_changed_ = true;
  }

  void restore(uint32_t number) {
    forget(number);
    if (rules_.saved_sets.empty()) return;
    const SavedRegister* initial = find_register(rules_.saved_sets[rules_.initial.saved], number);
    if (initial != nullptr) save(*initial);
  }

  void recall(const support::Reader& in) {
    if (remembered_.empty()) in.fail_damaged("no state to restore");
    // libgcc keeps the size of pushed arguments outside the remembered state.
    remembered_.back().pushed_arguments = state_.pushed_arguments;
    state_ = remembered_.back();
    remembered_.pop_back();
    saved_ = rules_.saved_sets[state_.saved];
    saved_changed_ = false;
  }

  FrameState current() {
    if (std::exchange(saved_changed_, false)) {
      std::vector<SavedRegisters>& sets = rules_.saved_sets;
      state_.saved = std::ranges::find(sets, saved_) - sets.begin();
      if (state_.saved == sets.size()) sets.push_back(saved_);
      if (sets.size() > kMostSavedSets) support::fail("too many unwind states");
    }
    return state_;
  }

  void advance(uint64_t distance) {
    std::vector<FrameRow>& rows = rules_.rows;
    if (!rows.empty() && rows.back().address == address_) rows.pop_back();
    rows.push_back({address_, current()});
    address_ += distance * rules_.cie->code_alignment;
  }

  FrameRules rules_;
  uint64_t address_;
  FrameState state_;
  SavedRegisters saved_;
  bool saved_changed_ = true;
  std::vector<FrameState> remembered_;
};

void encode_expression(support::Writer& out, support::Bytes expression) {
  out.uleb(expression.size());
  out.bytes(expression);
}

// Registers below 64 have a one-byte form.
void encode_opcode(support::Writer& out, uint8_t packed, uint8_t extended, uint32_t number) {
  if (packed != 0 && number <= kOperandBits) return out.u8(packed | number);
  out.u8(extended);
  out.uleb(number);
}

void encode_saved(support::Writer& out, const SavedRegister& rule, const FrameRules& rules) {
  switch (rule.how) {
    case How::Undefined:
      return encode_opcode(out, 0, DW_CFA_undefined, rule.number);
    case How::Unchanged:
      return encode_opcode(out, 0, DW_CFA_same_value, rule.number);
    case How::AtOffset:
      if (rule.value < 0) {
        encode_opcode(out, 0, DW_CFA_offset_extended_sf, rule.number);
        return out.sleb(rule.value);
      }
      encode_opcode(out, DW_CFA_offset, DW_CFA_offset_extended, rule.number);
      return out.uleb(rule.value);
    case How::IsOffset:
      encode_opcode(out, 0, DW_CFA_val_offset_sf, rule.number);
      return out.sleb(rule.value);
    case How::InRegister:
      encode_opcode(out, 0, DW_CFA_register, rule.number);
      return out.uleb(rule.value);
    case How::AtExpression:
      encode_opcode(out, 0, DW_CFA_expression, rule.number);
      return encode_expression(out, rules.expressions[rule.value]);
    case How::IsExpression:
      encode_opcode(out, 0, DW_CFA_val_expression, rule.number);
      return encode_expression(out, rules.expressions[rule.value]);
  }
}

void encode_cfa(support::Writer& out, const FrameState& from, const FrameState& to,
                const FrameRules& rules) {
  if (from.cfa_register == to.cfa_register && from.cfa_offset == to.cfa_offset) return;
  if (to.cfa_register == FrameState::kByExpression) {
    out.u8(DW_CFA_def_cfa_expression);
    return encode_expression(out, rules.expressions[to.cfa_offset]);
  }
  if (from.cfa_register == to.cfa_register) {
    out.u8(DW_CFA_def_cfa_offset);
  } else {
    encode_opcode(out, 0, DW_CFA_def_cfa, to.cfa_register);
  }
  // Unwinders add in 64 bits, so a negative offset wraps to the right place.
  out.uleb(static_cast<int64_t>(to.cfa_offset));
}

}  // namespace

FrameState FrameRules::state_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(rows, address, {}, &FrameRow::address);
  return after == rows.begin() ? initial : after[-1].state;
}

support::AddressRange FrameRules::extent_of_row_at(uint64_t address) const {
  const auto after = std::ranges::upper_bound(rows, address, {}, &FrameRow::address);
  return {after == rows.begin() ? 0 : after[-1].address,
          after == rows.end() ? UINT64_MAX : after->address};
}

bool FrameRules::is_plain() const {
  const SavedRegisters just_called{{kReturnAddress, How::AtOffset, 1}};
  return expressions.empty() && cie->data_alignment == -8 &&
         initial.cfa_register == kStackPointer && initial.cfa_offset == 8 &&
         saved_sets[initial.saved] == just_called && rows.front().state == initial;
}

void FrameRules::absorb(const FrameRules& other, support::AddressRange code) {
  std::vector<uint32_t> set_here;
  for (const SavedRegisters& set : other.saved_sets) {
    set_here.push_back(std::ranges::find(saved_sets, set) - saved_sets.begin());
    if (set_here.back() == saved_sets.size()) saved_sets.push_back(set);
  }
  std::vector<FrameRow> added;
  for (FrameRow row : other.rows) {
    row.state.saved = set_here[row.state.saved];
    if (code.contains(row.address)) added.push_back(row);
  }
  const auto first = std::ranges::lower_bound(rows, code.begin, {}, &FrameRow::address);
  const auto last = std::ranges::lower_bound(rows, code.end, {}, &FrameRow::address);
  rows.insert(rows.erase(first, last), added.begin(), added.end());
}

void FrameRules::encode_change(support::Writer& out, const FrameState& from,
                               const FrameState& to) const {
  encode_cfa(out, from, to, *this);
  if (from.pushed_arguments != to.pushed_arguments) {
    out.u8(DW_CFA_GNU_args_size);
    out.uleb(to.pushed_arguments);
  }
  if (from.saved == to.saved) return;
  for (const SavedRegister& rule : saved_sets[from.saved]) {
    if (find_register(saved_sets[to.saved], rule.number) != nullptr) continue;
    encode_opcode(out, DW_CFA_restore, DW_CFA_restore_extended, rule.number);
  }
  for (const SavedRegister& rule : saved_sets[to.saved]) {
    const SavedRegister* before = find_register(saved_sets[from.saved], rule.number);
    if (before == nullptr || *before != rule) encode_saved(out, rule, *this);
  }
}

bool are_equivalent(const FrameRules& rules, const FrameState& state, const FrameRules& other_rules,
                    const FrameState& other) {
  const auto same_value = [&](bool is_expression, int64_t a, int64_t b) {
    return is_expression ? std::ranges::equal(rules.expressions[a], other_rules.expressions[b])
                         : a == b;
  };
  const auto same_rule = [&](const SavedRegister& a, const SavedRegister& b) {
    return a.number == b.number && a.how == b.how &&
           same_value(a.how == How::AtExpression || a.how == How::IsExpression, a.value, b.value);
  };
  return state.cfa_register == other.cfa_register &&
         same_value(state.cfa_register == FrameState::kByExpression, state.cfa_offset,
                    other.cfa_offset) &&
         state.pushed_arguments == other.pushed_arguments &&
         std::ranges::equal(rules.saved_sets[state.saved], other_rules.saved_sets[other.saved],
                            same_rule);
}

std::optional<FrameRules> read_frame_rules(const Fde& fde) {
  try {
    return Interpreter(fde).run(fde);
  } catch (const support::Error&) {
    return std::nullopt;
  }
}

bool starts_inside_frame(const Fde& fde, uint16_t elf_machine) {
  // Nearly every entry opens by advancing, under a common entry as short as the usual one.
  constexpr size_t kUsualCommonInstructions = 7;
  const uint8_t first = fde.instructions.empty() ? uint8_t{DW_CFA_nop} : fde.instructions[0];
  const bool advances = first == DW_CFA_nop || (first & ~kOperandBits) == DW_CFA_advance_loc;
  if (advances && fde.cie->instructions.size() <= kUsualCommonInstructions) return false;

  const std::optional<FrameRules> rules = read_frame_rules(fde);
  if (!rules) return false;
  const FrameState state = rules->state_at(fde.code.begin);
  const auto after_call =
      elf_machine == EM_X86_64 ? std::pair(kStackPointer, 8) : std::pair(31U, 0);
  return std::pair(state.cfa_register, state.cfa_offset) != after_call;
}

void encode_advance(support::Writer& out, uint64_t distance) {
  if (distance == 0) return;
  if (distance <= kOperandBits) return out.u8(DW_CFA_advance_loc | distance);
  if (distance <= UINT8_MAX) {
    out.u8(DW_CFA_advance_loc1);
    return out.u8(distance);
  }
  if (distance <= UINT16_MAX) {
    out.u8(DW_CFA_advance_loc2);
    return out.u16(distance);
  }
  out.u8(DW_CFA_advance_loc4);
  out.u32(distance);
}

}  // namespace temper::unwind
