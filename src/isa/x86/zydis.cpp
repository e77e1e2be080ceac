#include "isa/x86/zydis.h"

namespace temper::isa::x86 {
namespace {

ZydisDecoder make_decoder(bool minimal) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, minimal);
  return decoder;
}

}  // namespace

bool decode_minimal(support::Bytes code, ZydisDecodedInstruction& out) {
  static const ZydisDecoder decoder = make_decoder(true);
  return ZYAN_SUCCESS(
      ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &out));
}

bool decode_full(support::Bytes code, FullInstruction& out) {
  static const ZydisDecoder decoder = make_decoder(false);
  return ZYAN_SUCCESS(
      ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &out.info, out.operands.data()));
}

}  // namespace temper::isa::x86
