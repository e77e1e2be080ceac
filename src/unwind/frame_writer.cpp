#include "unwind/frame_writer.h"

#include <algorithm>

#include "unwind/pointer.h"

namespace temper::unwind {

FrameWriter::FrameWriter(const FrameTable& original, uint64_t address)
    : address_(address), entries_(original.entries()) {
  out_.reserve(original.data().size() * 2);
  out_.bytes(original.data());
  for (const Cie& cie : original.cies()) {
    if (cie.personality_field == 0) continue;
    patch_pointer(out_, cie.personality_field, cie.personality_encoding, address_, cie.personality);
  }
  for (const FrameTable::Entry& entry : original.entries()) {
    const Fde fde = original.read(entry);
    patch_pointer(out_, fde.code_field, fde.cie->pointer_encoding, address_, fde.code.begin);
    if (fde.lsda == 0) continue;
    patch_pointer(out_, fde.lsda_field, fde.cie->lsda_encoding, address_, fde.lsda);
  }
}

void FrameWriter::add(const Cie& cie, support::AddressRange code, uint64_t lsda,
                      support::Bytes instructions) {
  const auto offset = static_cast<uint32_t>(out_.size());
  out_.u32(0);
  out_.u32(offset + 4 - cie.offset);
  write_pointer(out_, cie.pointer_encoding, address_, code.begin);
  size_of(cie.pointer_encoding) == 4 ? out_.u32(code.size()) : out_.u64(code.size());
  if (cie.has_augmentation_data) {
    const bool has_lsda = cie.lsda_encoding != DW_EH_PE_omit;
    out_.uleb(has_lsda ? size_of(cie.lsda_encoding) : 0);
    if (has_lsda) write_pointer(out_, cie.lsda_encoding, address_, lsda);
  }
  out_.bytes(instructions);
  out_.align(4, DW_CFA_nop);
  out_.patch<uint32_t>(offset, out_.size() - offset - 4);
  entries_.push_back({code.begin, static_cast<uint32_t>(code.size()), offset});
}

std::vector<uint8_t> FrameWriter::finish() {
  out_.u32(0);
  return out_.release();
}

std::vector<uint8_t> FrameWriter::search_table(uint64_t address) {
  std::ranges::stable_sort(entries_, {}, &FrameTable::Entry::begin);
  support::Writer out;
  out.u8(1);  // the version, then the encodings of the three fields that follow
  out.u8(kRelative32);
  out.u8(DW_EH_PE_udata4);
  out.u8(DW_EH_PE_datarel | DW_EH_PE_sdata4);
  write_pointer(out, kRelative32, address, address_);
  out.u32(entries_.size());
  for (const FrameTable::Entry& entry : entries_) {
    out.u32(entry.begin - address);
    out.u32(address_ + entry.offset - address);
  }
  return out.release();
}

}  // namespace temper::unwind
