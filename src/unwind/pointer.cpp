#include "unwind/pointer.h"

namespace temper::unwind {
namespace {

constexpr uint8_t kSizeBits = 0x0f;
constexpr uint8_t kBaseBits = 0x70;

}  // namespace

unsigned size_of(uint8_t encoding) {
  switch (encoding & kSizeBits) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
      return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return 8;
    default:
      return 0;
  }
}

bool is_self_relative(uint8_t encoding) { return (encoding & kBaseBits) == DW_EH_PE_pcrel; }

bool is_supported(uint8_t encoding) {
  return size_of(encoding) != 0 && ((encoding & kBaseBits) == 0 || is_self_relative(encoding));
}

uint64_t read_number(support::Reader& in, uint8_t encoding) {
  switch (encoding & kSizeBits) {
    case DW_EH_PE_uleb128:
      return in.uleb();
    case DW_EH_PE_sleb128:
      return in.sleb();
    case DW_EH_PE_udata4:
      return in.u32();
    case DW_EH_PE_sdata4:
      return static_cast<int64_t>(in.read<int32_t>());
    default:
      if (size_of(encoding) != 8) in.fail_damaged("an unwind table has an unknown encoding");
      return in.u64();
  }
}

uint64_t read_pointer(support::Reader& in, uint8_t encoding, uint64_t base) {
  const uint64_t place = base + in.offset();
  const uint64_t number = read_number(in, encoding);
  return number != 0 && is_self_relative(encoding) ? place + number : number;
}

void write_pointer(support::Writer& out, uint8_t encoding, uint64_t base, uint64_t pointer) {
  const size_t offset = out.size();
  size_of(encoding) == 4 ? out.u32(0) : out.u64(0);
  patch_pointer(out, offset, encoding, base, pointer);
}

void patch_pointer(support::Writer& out, size_t offset, uint8_t encoding, uint64_t base,
                   uint64_t pointer) {
  if (pointer != 0 && is_self_relative(encoding)) pointer -= base + offset;
  size_of(encoding) == 4 ? out.patch<uint32_t>(offset, pointer) : out.patch(offset, pointer);
}

}  // namespace temper::unwind
