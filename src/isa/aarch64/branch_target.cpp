// Runs straight through the code with symbolic registers. A switch from GCC, for example:
//
//   cmp  w0, #17                  ; with the b.hi, 18 entries
//   b.hi default
//   adrp x1, table
//   add  x1, x1, :lo12:table      ; x1 is a constant
//   ldrb w1, [x1, w0, uxtw]       ; x1 is an entry of that table
//   adr  x0, base
//   add  x1, x0, w1, sxtb #2      ; x1 is base + (entry << 2)
//   br   x1

#include "isa/aarch64/branch_target.h"

#include <array>
#include <variant>

#include "isa/aarch64/decode.h"
#include "isa/aarch64/details.h"
#include "isa/aarch64/fields.h"

namespace temper::isa::aarch64 {
namespace {

constexpr unsigned kStackPointer = 31;

struct Constant {
  uint64_t value;
};
struct LoadedFrom {
  uint64_t slot;
};
using Value = std::variant<std::monostate, Constant, LoadedFrom, JumpTable>;

class Registers {
 public:
  // Literals are read from `code`.
  Registers(support::Bytes code, uint64_t address) : code_(code), start_(address) {}

  void step(size_t offset) {
    const Word word = word_at(offset);
    note_bound(word);
    if (sets_register(word, offset)) values_[word.bits(4, 0)] = result_of(word, start_ + offset);
  }
  Word word_at(size_t offset) const { return {support::load<uint32_t>(code_.data() + offset)}; }
  const Value& first_source(Word word) const { return values_[word.bits(9, 5)]; }

 private:
  bool sets_register(Word word, size_t offset) const {
    if (word.matches(0x1c000000, 0x14000000)) return false;  // branches and system instructions
    if (word.matches(0x3fe00000, 0x3a400000)) return false;  // ccmp, ccmn
    const MemoryUse use = memory_use(code_.subspan(offset));
    if (!use.loads) return !use.stores;
    // An epilogue on another path restores registers that still hold the table on this one.
    return word.bits(9, 5) != kStackPointer || word.matches(0x3b000000, 0x18000000);
  }

  void note_bound(Word word) {
    if (word.matches(0x7fc0001f, 0x7100001f)) {  // cmp with an immediate
      compared_with_ = word.bits(21, 10);
    } else if (word.matches(0xff00001f, 0x54000008)) {  // b.hi
      entry_count_ = compared_with_ + 1;
    } else if (word.matches(0x1c000000, 0x14000000)) {  // any other branch
      entry_count_ = 0;
    }
  }

  Value result_of(Word word, uint64_t address) const {
    if (word.matches(0x9f000000, 0x10000000)) return Constant{address + word.adr_offset()};
    if (word.matches(0x9f000000, 0x90000000)) {
      return Constant{support::align_down(address, 4096) + int64_t{word.adr_offset()} * 4096};
    }
    if (word.matches(0xff000000, 0x58000000)) return literal(address + word.signed_bits(23, 5) * 4);
    const auto* base = std::get_if<Constant>(&first_source(word));
    if (base == nullptr) return {};
    if (word.matches(0xffc00000, 0x91000000)) return Constant{base->value + word.bits(21, 10)};
    if (word.matches(0xffc00000, 0xf9400000)) {
      return LoadedFrom{base->value + word.bits(21, 10) * 8};
    }
    if (word.matches(0x3f200c00, 0x38200800)) {  // a load with a register as its offset
      return JumpTable{.address = base->value,
                       .entry_count = entry_count_,
                       .entry_size = static_cast<uint8_t>(1 << word.bits(31, 30)),
                       .is_signed = word.bit(23)};
    }
    if (word.matches(0xffc00000, 0x8b000000)) return add_register(word, base->value);
    return {};
  }

  Value add_register(Word word, uint64_t base) const {
    const bool extends = word.bit(21);
    const uint32_t shift = extends ? word.bits(12, 10) : word.bits(15, 10);
    const Value& operand = values_[word.bits(20, 16)];
    if (const auto* constant = std::get_if<Constant>(&operand); constant != nullptr && !extends) {
      return Constant{base + (constant->value << shift)};
    }
    if (const auto* entry = std::get_if<JumpTable>(&operand)) {
      JumpTable table = *entry;
      table.is_signed |= extends && word.bit(15);
      table.shift = shift;
      table.base = base;
      return table;
    }
    return {};
  }

  Value literal(uint64_t address) const {
    const uint64_t offset = address - start_;
    if (offset > code_.size() || code_.size() - offset < sizeof(uint64_t)) return {};
    return Constant{support::load<uint64_t>(code_.data() + offset)};
  }

  support::Bytes code_;
  uint64_t start_;
  std::array<Value, 32> values_;
  uint32_t compared_with_ = 0;
  uint32_t entry_count_ = 0;
};

// Linkers' stubs are a few instructions that end in a jump through x16 or x17, the two registers
// that the calling convention leaves to them, and that set no other.
Value stub_destination(support::Bytes code, uint64_t address) {
  constexpr size_t kLongestStub = 6 * size_t{kInstructionSize};
  const auto is_scratch = [](uint32_t number) { return number == 16 || number == 17; };
  Registers registers(code, address);
  for (size_t offset = 0; offset < kLongestStub; offset += kInstructionSize) {
    const auto instruction = decode(code.subspan(offset), address + offset);
    if (!instruction) break;
    const Word word = registers.word_at(offset);
    if (instruction->flow == Flow::IndirectJump && is_scratch(word.bits(9, 5))) {
      return registers.first_source(word);
    }
    const bool is_hint = word.matches(0xfffff01f, 0xd503201f);  // nop, bti, autia1716
    if (instruction->flow != Flow::Next || !(is_hint || is_scratch(word.bits(4, 0)))) break;
    registers.step(offset);
  }
  return {};
}

}  // namespace

std::optional<JumpTable> find_jump_table(support::Bytes code, uint64_t address) {
  if (code.size() < kInstructionSize) return std::nullopt;
  // Far enough back for a table's address that was hoisted out of a loop, and no further, so that
  // a function with many switches takes linear time.
  constexpr size_t kLookBack = 4096 * size_t{kInstructionSize};
  const size_t last = support::align_down(code.size(), kInstructionSize) - kInstructionSize;
  Registers registers(code, address);
  for (size_t offset = last - std::min(last, kLookBack); offset < last;
       offset += kInstructionSize) {
    registers.step(offset);
  }
  const auto* table = std::get_if<JumpTable>(&registers.first_source(registers.word_at(last)));
  if (table == nullptr || (table->base == 0 && table->entry_size != 8)) return std::nullopt;
  return *table;
}

std::optional<uint64_t> plt_slot(support::Bytes code, uint64_t address) {
  const Value destination = stub_destination(code, address);
  const auto* loaded = std::get_if<LoadedFrom>(&destination);
  return loaded != nullptr ? std::optional(loaded->slot) : std::nullopt;
}

std::optional<uint64_t> veneer_target(support::Bytes code, uint64_t address) {
  const Value destination = stub_destination(code, address);
  const auto* constant = std::get_if<Constant>(&destination);
  return constant != nullptr ? std::optional(constant->value) : std::nullopt;
}

}  // namespace temper::isa::aarch64
