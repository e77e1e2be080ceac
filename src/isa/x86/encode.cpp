#include "isa/x86/encode.h"

#include <stdexcept>
#include <utility>

#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

// Makes the encoder choose the 32-bit form.
constexpr int32_t kWideDisplacement = INT32_MAX;

ZydisRegister register_of(Gpr gpr) {
  if (gpr == Gpr::None) return ZYDIS_REGISTER_NONE;
  return static_cast<ZydisRegister>(ZYDIS_REGISTER_RAX + static_cast<unsigned>(gpr));
}

ZydisEncoderOperand register_operand(Gpr gpr) {
  return {.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {register_of(gpr)}};
}

ZydisEncoderOperand low_half_operand(Gpr gpr) {
  return {.type = ZYDIS_OPERAND_TYPE_REGISTER,
          .reg = {static_cast<ZydisRegister>(ZYDIS_REGISTER_EAX + static_cast<unsigned>(gpr))}};
}

ZydisEncoderOperand memory_operand(ZydisRegister base, Gpr index, uint8_t scale,
                                   int64_t displacement) {
  const uint8_t used_scale = index == Gpr::None ? 0 : scale;
  return {.type = ZYDIS_OPERAND_TYPE_MEMORY,
          .mem = {base, register_of(index), used_scale, displacement, sizeof(uint64_t)}};
}

ZydisEncoderRequest request_for(ZydisMnemonic mnemonic,
                                std::initializer_list<ZydisEncoderOperand> operands) {
  ZydisEncoderRequest request{.machine_mode = ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = mnemonic};
  for (const auto& operand : operands) request.operands[request.operand_count++] = operand;
  return request;
}

Encoded encode(const ZydisEncoderRequest& request) {
  Encoded encoded;
  ZyanUSize length = encoded.data.size();
  if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, encoded.data.data(), &length))) {
    throw std::logic_error("internal error: an instruction cannot be encoded");
  }
  encoded.length = length;
  if (request.mnemonic == ZYDIS_MNEMONIC_JMP) encoded.flow = Flow::IndirectJump;
  return encoded;
}

// For instructions with no immediate, where the displacement comes last.
Encoded encode_with_displacement(const ZydisEncoderRequest& request, int64_t displacement) {
  Encoded encoded = encode(request);
  encoded.field_offset = encoded.length - sizeof(int32_t);
  support::store(&encoded.data[encoded.field_offset], static_cast<int32_t>(displacement));
  return encoded;
}

}  // namespace

Encoded encode_compare(Gpr gpr, int32_t value) {
  const ZydisEncoderOperand immediate{.type = ZYDIS_OPERAND_TYPE_IMMEDIATE, .imm = {.s = value}};
  return encode(request_for(ZYDIS_MNEMONIC_CMP, {register_operand(gpr), immediate}));
}

Encoded encode_test(Gpr gpr, uint16_t bits) {
  const ZydisEncoderOperand operand = bits == 64 ? register_operand(gpr) : low_half_operand(gpr);
  return encode(request_for(ZYDIS_MNEMONIC_TEST, {operand, operand}));
}

// Writing the low half clears the rest.
Encoded encode_constant(Gpr destination, uint32_t value) {
  const ZydisEncoderOperand immediate{.type = ZYDIS_OPERAND_TYPE_IMMEDIATE,
                                      .imm = {.s = static_cast<int32_t>(value)}};
  return encode(request_for(ZYDIS_MNEMONIC_MOV, {low_half_operand(destination), immediate}));
}

Encoded encode_sum(Gpr destination, Gpr other) {
  const ZydisEncoderOperand sum = memory_operand(register_of(other), destination, 1, 0);
  return encode(request_for(ZYDIS_MNEMONIC_LEA, {register_operand(destination), sum}));
}

Encoded encode_load_address(Gpr destination) {
  const ZydisEncoderOperand source = memory_operand(ZYDIS_REGISTER_RIP, Gpr::None, 0, 0);
  return encode_with_displacement(
      request_for(ZYDIS_MNEMONIC_LEA, {register_operand(destination), source}), 0);
}

Encoded encode_add_from(Gpr destination, const MemoryAddress& source) {
  const ZydisEncoderOperand memory =
      memory_operand(register_of(source.base), source.index, source.scale, kWideDisplacement);
  return encode_with_displacement(
      request_for(ZYDIS_MNEMONIC_ADD, {register_operand(destination), memory}),
      source.displacement);
}

Encoded encode_untracked_jump(Gpr target) {
  ZydisEncoderRequest request = request_for(ZYDIS_MNEMONIC_JMP, {register_operand(target)});
  request.prefixes = ZYDIS_ATTRIB_HAS_NOTRACK;
  return encode(request);
}

Encoded widen_displacement(support::Bytes instruction) {
  FullInstruction full;
  ZydisEncoderRequest request;
  if (!decode_full(instruction, full) ||
      ZYAN_FAILED(ZydisEncoderDecodedInstructionToEncoderRequest(
          &full.info, full.operands.data(), full.info.operand_count_visible, &request))) {
    throw std::logic_error("internal error: an instruction cannot be encoded again");
  }
  int64_t displacement = 0;
  for (ZydisEncoderOperand& operand : std::span(request.operands, request.operand_count)) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY) continue;
    displacement = std::exchange(operand.mem.displacement, kWideDisplacement);
  }
  return encode_with_displacement(request, displacement);
}

void write_jump(support::Writer& out, bool is_short) {
  out.u8(is_short ? 0xeb : 0xe9);
  is_short ? out.u8(0) : out.u32(0);
}

void write_conditional_jump(support::Writer& out, uint8_t condition, bool is_short) {
  if (!is_short) out.u8(0x0f);
  out.u8((is_short ? 0x70 : 0x80) | condition);
  is_short ? out.u8(0) : out.u32(0);
}

void write_counter_jump(support::Writer& out, support::Bytes original) {
  out.bytes(original.first(original.size() - 1));
  out.u8(kShortJumpSize);
  write_jump(out, true);
  out.patch<uint8_t>(out.size() - 1, kJumpSize);
  write_jump(out, false);
}

void write_padding(support::Writer& out, size_t size) {
  constexpr size_t kLongest = 10;  // more prefixes decode slowly on some processors
  constexpr size_t kLongestPlain = 8;
  for (size_t step = 0; size != 0; size -= step) {
    step = std::min(size, kLongest);
    std::array<uint8_t, kLongest> nop{0x66, 0x66};
    const size_t prefixes = step - std::min(step, kLongestPlain);
    ZydisEncoderNopFill(&nop[prefixes], step - prefixes);
    out.bytes({nop.data(), step});
  }
}

}  // namespace temper::isa::x86
