// Walks each part of a copy beside the blocks that it should hold. Where a block starts is known
// only once the walk gets there, so the labels that the copy uses are gathered as claims, and
// settled at the end.

#include "rewrite/check.h"

#include <algorithm>

#include "isa/x86/decode.h"
#include "unwind/frame_rules.h"

namespace temper::rewrite {
namespace {

namespace x86 = isa::x86;
using passes::Link;
using passes::Target;

struct Claim {
  Label found;
  Target wanted;
};

// A jump to a block may land on either end of the padding before it.
struct Placement {
  uint32_t part = Label::kOriginal;
  uint32_t padding = 0;
  uint32_t offset = 0;
};

struct Findings {
  support::IdVector<passes::BlockId, Placement> placements;
  std::vector<Claim> claims;
};

class PartChecker {
 public:
  PartChecker(const passes::Function& function, const Unwinding& original, const CodePart& part,
              uint32_t index, Findings& findings)
      : function_(function),
        original_(original),
        part_(part),
        index_(index),
        findings_(findings),
        fixups_(part.fixups),
        sites_(part.call_sites) {}

  bool check() && {
    if (part_.cie != (original_.rules ? original_.rules->cie : nullptr)) return false;
    if (part_.cie != nullptr) {
      rules_ = unwind::read_frame_rules({.cie = part_.cie,
                                         .code = {0, part_.code.size()},
                                         .instructions = part_.frame_instructions});
      if (!rules_) return false;
    }
    const std::vector<passes::BlockId>& order = function_.parts[index_].blocks;
    for (size_t position = 0; position < order.size(); ++position) {
      const passes::Block& block = function_.blocks[order[position]];
      const uint32_t padding = offset_;
      if (block.alignment > 1) skip_padding(block);
      findings_.placements[order[position]] = {index_, padding, offset_};
      const Target following = position + 1 == order.size() ? Target{.address = UINT64_MAX}
                                                            : Target{order[position + 1]};
      if (!std::ranges::all_of(block.ops, [&](const passes::Op& op) { return check_op(op); }) ||
          !check_jumps(block, following)) {
        return false;
      }
    }
    return offset_ == part_.code.size() && fixups_.empty();
  }

 private:
  support::Bytes rest() const { return support::Bytes(part_.code).subspan(offset_); }
  std::optional<isa::Instruction> decode() const { return x86::decode(rest(), offset_); }

  bool holds(support::Bytes code, const passes::Op& op) const {
    const support::Bytes wanted = function_.bytes_of(op);
    return code.size() >= wanted.size() && std::equal(wanted.begin(), wanted.end(), code.begin());
  }

  // The block may itself start with nops, so the padding ends where its alignment is reached.
  void skip_padding(const passes::Block& block) {
    const uint64_t aligned = support::align_up(offset_, block.alignment);
    if (aligned - offset_ > block.most_padding) return;
    while (offset_ < aligned) {
      const std::optional<isa::Instruction> nop = decode();
      if (!nop || nop->role != isa::Role::Padding || rest()[0] == x86::kTrapByte) return;
      offset_ += nop->length;
    }
  }

  bool check_op(const passes::Op& op) {
    const isa::Instruction& instruction = op.instruction;
    if (!holds(rest(), op) || !unwinds_as(instruction.address, op.stack_shift) ||
        !catches_as(instruction)) {
      return false;
    }
    const uint32_t field = offset_ + instruction.field_offset;
    offset_ += instruction.length - 1;
    if (op.ends_call && !unwinds_as(instruction.address, 0)) return false;
    ++offset_;
    if (op.link == Link::None) return !instruction.is_relative;
    const Fixup* fixup = take_fixup(field);
    if (fixup != nullptr && op.link == Link::Return) return claim_return(op, *fixup);
    const bool is_address = passes::is_to_original_address(op.link);
    return fixup != nullptr && fixup->link == op.link &&
           fixup->target == (is_address ? instruction.target() : instruction.distance);
  }

  bool claim_return(const passes::Op& op, const Fixup& fixup) {
    const auto back = static_cast<passes::BlockId>(op.instruction.distance);
    const passes::Op& last = function_.blocks[back].ops.front();
    findings_.claims.push_back({{fixup.target - last.instruction.length, fixup.part}, {back}});
    return fixup.link == Link::None && last.ends_call;
  }

  // For an instruction that ends at the current offset.
  const Fixup* take_fixup(uint32_t field) {
    if (fixups_.empty() || fixups_[0].offset != field) return nullptr;
    const Fixup* fixup = fixups_.data();
    fixups_ = fixups_.subspan(1);
    return field + fixup->distance_to_end == offset_ ? fixup : nullptr;
  }

  bool check_jumps(const passes::Block& block, Target following) {
    if (!block.next) return !block.taken;
    Target onward = block.next->target;
    if (block.taken && block.branch.condition == x86::kCounterCondition) {
      if (!check_counter_jump(block)) return false;
    } else if (block.taken) {
      const std::optional<isa::Instruction> jump = decode();
      if (!jump || jump->flow != isa::Flow::ConditionalJump) return false;
      Target taken = block.taken->target;
      if (jump->condition == x86::opposite_condition(block.branch.condition)) {
        std::swap(taken, onward);
      } else if (jump->condition != block.branch.condition) {
        return false;
      }
      if (!follow(*jump, block, taken)) return false;
    }
    return onward == following || check_plain_jump(block, onward);
  }

  // The short original hops over a jump that skips the long one.
  bool check_counter_jump(const passes::Block& block) {
    const support::Bytes opcode = function_.bytes_of({block.branch}).first(block.branch.length - 1);
    const std::optional<isa::Instruction> hop = decode();
    if (!hop || !std::ranges::equal(opcode, rest().first(hop->length - 1))) return false;
    offset_ = hop->end();
    const std::optional<isa::Instruction> skip = decode();
    if (!skip || skip->flow != isa::Flow::Jump || hop->target() != skip->end()) return false;
    offset_ = skip->end();
    return check_plain_jump(block, block.taken->target) && skip->target() == offset_;
  }

  bool check_plain_jump(const passes::Block& block, Target wanted) {
    const std::optional<isa::Instruction> jump = decode();
    return jump && jump->flow == isa::Flow::Jump && follow(*jump, block, wanted);
  }

  bool follow(const isa::Instruction& jump, const passes::Block& block, Target wanted) {
    if (!unwinds_as(block.branch.address, block.branch_shift)) return false;
    offset_ = jump.end();
    Label found{jump.target(), index_};
    if (const Fixup* fixup = take_fixup(jump.address + jump.field_offset)) {
      found = {fixup->target, fixup->link == Link::None ? fixup->part : Label::kOriginal};
    }
    findings_.claims.push_back({found, wanted});
    return true;
  }

  bool unwinds_as(uint64_t origin, uint16_t stack_shift) {
    const bool is_settled =
        old_row_.contains(origin) && new_row_.contains(offset_) && stack_shift == stack_shift_;
    if (!rules_ || is_settled) return true;
    const unwind::FrameRules& old_rules = *original_.rules;
    old_row_ = old_rules.extent_of_row_at(origin);
    new_row_ = rules_->extent_of_row_at(offset_);
    stack_shift_ = stack_shift;
    return unwind::are_equivalent(old_rules, original_.state_at(origin, stack_shift), *rules_,
                                  rules_->state_at(offset_));
  }

  bool catches_as(const isa::Instruction& instruction) {
    if (!original_.exceptions) return sites_.empty();
    while (!sites_.empty() && sites_[0].end <= offset_) sites_ = sites_.subspan(1);
    const unwind::CallSite* wanted = original_.exceptions->site_at(instruction.address);
    const uint32_t end = offset_ + instruction.length;
    if (sites_.empty() || sites_[0].begin >= end) return wanted == nullptr;
    const CopiedCallSite& site = sites_[0];
    if (wanted == nullptr || site.begin > offset_ || site.end < end ||
        site.action != wanted->action ||
        site.landing_pad.has_value() != (wanted->landing_pad != 0)) {
      return false;
    }
    if (site.landing_pad) {
      findings_.claims.push_back({*site.landing_pad, function_.target_at(wanted->landing_pad)});
    }
    return true;
  }

  const passes::Function& function_;
  const Unwinding& original_;
  const CodePart& part_;
  uint32_t index_;
  Findings& findings_;
  uint32_t offset_ = 0;
  std::span<const Fixup> fixups_;  // those still to come
  std::span<const CopiedCallSite> sites_;
  std::optional<unwind::FrameRules> rules_;
  // The rows of the two tables that were last found to agree.
  support::AddressRange old_row_;
  support::AddressRange new_row_;
  uint16_t stack_shift_ = 0;
};

bool claim_tables(const passes::Function& function, const Copy& copy, std::vector<Claim>& claims) {
  return std::ranges::equal(
      function.tables, copy.tables, [&](const passes::Table& wanted, const CopiedTable& found) {
        if (found.entries.size() != wanted.entries.size()) return false;
        for (size_t i = 0; i < found.entries.size(); ++i) {
          claims.push_back({found.entries[i], wanted.entries[i]});
        }
        return found.original == wanted.original && found.anchor == wanted.anchor &&
               found.entry_size == wanted.entry_size;
      });
}

bool is_true(const Claim& claim, const Findings& findings) {
  const Label found = claim.found;
  if (!claim.wanted.is_block()) {
    return found.part == Label::kOriginal && found.offset == claim.wanted.address;
  }
  const Placement& place = findings.placements[claim.wanted.block];
  return place.part != Label::kOriginal && found.part == place.part &&
         (found.offset == place.offset || found.offset == place.padding);
}

}  // namespace

bool matches(const passes::Function& function, std::span<const Unwinding> originals,
             const Copy& copy) {
  if (copy.parts.size() != function.parts.size()) return false;
  Findings findings;
  findings.placements.resize(function.blocks.size());
  for (uint32_t index = 0; index < copy.parts.size(); ++index) {
    const uint16_t region = function.blocks[function.parts[index].blocks.front()].region;
    if (copy.parts[index].region != region ||
        !PartChecker(function, originals[region], copy.parts[index], index, findings).check()) {
      return false;
    }
  }
  findings.claims.push_back(
      {{copy.direct_entry, 0}, {function.direct_entry.value_or(function.entry())}});
  return claim_tables(function, copy, findings.claims) &&
         std::ranges::all_of(findings.claims,
                             [&](const Claim& claim) { return is_true(claim, findings); });
}

}  // namespace temper::rewrite
