#include "isa/x86/decode.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

bool is_rip_relative(const ZydisDecodedInstruction& info) {
  return info.raw.disp.size == 32 && (info.attributes & ZYDIS_ATTRIB_HAS_MODRM) != 0 &&
         info.raw.modrm.mod == 0 && info.raw.modrm.rm == 5;
}

bool is_far(const ZydisDecodedInstruction& info) {
  const bool through_memory =
      info.opcode == 0xff && (info.raw.modrm.reg == 3 || info.raw.modrm.reg == 5);
  return through_memory || info.opcode == 0xca || info.opcode == 0xcb;
}

void classify(const ZydisDecodedInstruction& info, Instruction& out) {
  const bool direct = info.raw.imm[0].is_relative != 0;
  switch (info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
      out.flow = direct ? Flow::Jump : Flow::IndirectJump;
      break;
    case ZYDIS_MNEMONIC_CALL:
      out.flow = direct ? Flow::Call : Flow::IndirectCall;
      break;
    case ZYDIS_MNEMONIC_RET:
      out.flow = Flow::Return;
      break;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
      out.flow = Flow::Trap;
      return;
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    case ZYDIS_MNEMONIC_SYSRET:
      out.flow = Flow::Return;
      out.role = Role::Immovable;
      return;
    case ZYDIS_MNEMONIC_XBEGIN:
      out.role = Role::Immovable;
      return;
    case ZYDIS_MNEMONIC_NOP:
      // Other encodings that decode as nop are hints with a meaning on some processors.
      if (info.opcode == 0x90 || info.opcode == 0x1f) out.role = Role::Padding;
      return;
    case ZYDIS_MNEMONIC_INT3:
      out.role = Role::Padding;
      return;
    case ZYDIS_MNEMONIC_ENDBR64:
      out.role = Role::LandingMark;
      return;
    case ZYDIS_MNEMONIC_LEA:
      if (is_rip_relative(info)) out.role = Role::TakesAddress;
      return;
    default:
      if (direct) {
        out.flow = Flow::ConditionalJump;
        out.condition = (info.opcode & 0xf0) == 0xe0 ? kCounterCondition : info.opcode & 0xf;
      }
      return;
  }
  if (is_far(info)) out.role = Role::Immovable;
}

// An instruction less the values of its displacement and immediates.
struct Form {
  Instruction instruction;
  uint8_t field_size = 0;    // of its relative field
  uint8_t fixed_length = 0;  // how many bytes come before those values
};

std::optional<Form> decode_form(support::Bytes code) {
  ZydisDecodedInstruction info;
  if (!decode_minimal(code, info)) return std::nullopt;
  Form form{.instruction = Instruction{.length = info.length}, .fixed_length = info.length};
  classify(info, form.instruction);
  const auto& immediate = info.raw.imm[0];
  if (immediate.size != 0) form.fixed_length = immediate.offset;
  if (info.raw.disp.size != 0) form.fixed_length = info.raw.disp.offset;
  // A 3DNow! instruction has its opcode last.
  if (info.encoding == ZYDIS_INSTRUCTION_ENCODING_3DNOW) form.fixed_length = info.length;

  if (immediate.is_relative != 0) {
    form.instruction.field_offset = immediate.offset;
    form.field_size = immediate.size / 8;
  } else if (is_rip_relative(info)) {
    form.instruction.field_offset = info.raw.disp.offset;
    form.field_size = sizeof(int32_t);
    if (info.address_width != 64) form.instruction.role = Role::Immovable;
  }
  form.instruction.is_relative = form.field_size != 0;
  return form;
}

std::optional<Instruction> place(const Form& form, support::Bytes code, uint64_t address) {
  Instruction instruction = form.instruction;
  instruction.address = address;
  if (form.field_size == 0) return instruction;
  const uint8_t* field = &code[instruction.field_offset];
  const int64_t from_end = form.field_size == 4   ? support::load<int32_t>(field)
                           : form.field_size == 2 ? support::load<int16_t>(field)
                                                  : support::load<int8_t>(field);
  if (!std::in_range<int32_t>(from_end + instruction.length)) return std::nullopt;
  instruction.distance = static_cast<int32_t>(from_end + instruction.length);
  return instruction;
}

// A few thousand forms make up nearly all compiled code, and looking one up is several times
// quicker than decoding it. The key is an instruction's first bytes: as many as the longest fixed
// part that has been seen to start with the same two.
class FormCache {
 public:
  // `code` is no shorter than the longest instruction.
  const Form* find(support::Bytes code) {
    const auto word = support::load<uint64_t>(code.data());
    uint8_t& key_length = key_lengths_[word & UINT16_MAX];
    if (const Entry& entry = entry_for(key_of(word, key_length));
        entry.key == key_of(word, key_length)) {
      return &entry.form;
    }
    const std::optional<Form> form = decode_form(code);
    if (!form) return nullptr;
    if (form->fixed_length >= sizeof word) return &(uncached_ = *form);
    key_length = std::max(key_length, form->fixed_length);
    return &(entry_for(key_of(word, key_length)) = {key_of(word, key_length), *form}).form;
  }

 private:
  static constexpr unsigned kIndexBits = 15;
  struct Entry {
    uint64_t key = 0;
    Form form;
  };

  static uint64_t key_of(uint64_t word, uint8_t length) {
    const uint64_t end_mark = uint64_t{1} << 8 * length;
    return (word & (end_mark - 1)) | end_mark;
  }
  Entry& entry_for(uint64_t key) { return entries_[key * 0x9e3779b97f4a7c15 >> (64 - kIndexBits)]; }

  std::array<uint8_t, UINT16_MAX + 1> key_lengths_{};
  std::array<Entry, 1 << kIndexBits> entries_{};
  Form uncached_;
};

}  // namespace

std::optional<Instruction> decode(support::Bytes code, uint64_t address) {
  if (code.size() < ZYDIS_MAX_INSTRUCTION_LENGTH) {
    const std::optional<Form> form = decode_form(code);
    return form ? place(*form, code, address) : std::nullopt;
  }
  thread_local const auto cache = std::make_unique<FormCache>();
  const Form* form = cache->find(code);
  return form != nullptr ? place(*form, code, address) : std::nullopt;
}

void find_possible_leas(support::Bytes code, size_t size, uint64_t address,
                        std::vector<uint64_t>& targets) {
  constexpr char kOpcode = '\x8d';
  constexpr size_t kLength = 6;  // from the opcode on
  const std::string_view searched = support::as_text(code).substr(0, size);
  for (size_t at = searched.find(kOpcode); at < searched.size() && at + kLength <= code.size();
       at = searched.find(kOpcode, at + 1)) {
    if ((code[at + 1] & 0xc7) == 5)
      targets.push_back(address + at + kLength + support::load<int32_t>(&code[at + 2]));
  }
}

}  // namespace temper::isa::x86
