#include "dwarf/update/appendix.h"

namespace temper::dwarf {

std::optional<Edit> Edit::of(const Slot& slot, uint64_t value) {
  Edit edit{slot.bytes};
  for (size_t left = slot.bytes.size(); left != 0; --left) {
    const uint8_t continues = left > 1 ? 0x80 : 0;
    edit.bytes.push_back(slot.is_leb ? (value & 0x7f) | continues : value);
    value >>= slot.is_leb ? 7 : 8;
  }
  return value == 0 ? std::optional(std::move(edit)) : std::nullopt;
}

void Appendix::link(Part holder, Part target, uint64_t offset, uint8_t size) {
  links.push_back({(*this)[holder].size(), holder, target, size});
  write_offset((*this)[holder], offset, size);
}

void write_offset(support::Writer& out, uint64_t value, uint8_t size) {
  size == 8 ? out.u64(value) : out.u32(value);
}

void patch_offset(support::Writer& out, size_t position, uint64_t value, uint8_t size) {
  size == 8 ? out.patch<uint64_t>(position, value) : out.patch<uint32_t>(position, value);
}

size_t begin_extent(support::Writer& out, uint8_t offset_size) {
  if (offset_size == 8) out.u32(UINT32_MAX);
  write_offset(out, 0, offset_size);
  return out.size();
}

void end_extent(support::Writer& out, size_t start, uint8_t offset_size) {
  patch_offset(out, start - offset_size, out.size() - start, offset_size);
}

}  // namespace temper::dwarf
