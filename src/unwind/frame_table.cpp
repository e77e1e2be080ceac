#include "unwind/frame_table.h"

#include <algorithm>

#include "unwind/pointer.h"

namespace temper::unwind {
namespace {

uint8_t read_encoding(support::Reader& in) {
  const uint8_t encoding = in.u8();
  if (encoding != DW_EH_PE_omit && !is_supported(encoding)) {
    in.fail_damaged(".eh_frame uses an unknown pointer encoding");
  }
  return encoding;
}

}  // namespace

FrameTable::FrameTable(support::Bytes data, uint64_t address, std::string source)
    : data_(data), address_(address), source_(std::move(source)) {
  support::Reader in(data_, source_);
  if (data_.size() > INT32_MAX) in.fail_damaged(".eh_frame is over 2 GiB");
  size_t used = 0;
  while (in.remaining() >= 8) {
    const auto offset = static_cast<uint32_t>(in.offset());
    const uint32_t length = in.u32();
    if (length == 0) continue;
    if (in.take(length).u32() == 0) {
      cies_.push_back(read_cie(offset));
    } else if (const Fde fde = read_fde(offset); fde.code.begin != 0) {
      if (fde.code.size() > INT32_MAX) in.fail_damaged("an unwind entry spans over 2 GiB");
      entries_.push_back({fde.code.begin, static_cast<uint32_t>(fde.code.size()), offset});
    }
    used = in.offset();
  }
  data_ = data_.first(used);
  // Empty entries go first, so that a search by address passes them.
  const auto by_place = [](const Entry& a, const Entry& b) {
    return std::tie(a.begin, a.size, a.offset) < std::tie(b.begin, b.size, b.offset);
  };
  std::stable_sort(entries_.begin(), entries_.end(), by_place);
}

FrameTable FrameTable::of(const elf::Binary& binary) {
  const elf::Section* section = binary.find_section(".eh_frame");
  if (section == nullptr) return {{}, 0, binary.path()};
  return {binary.contents(*section), section->sh_addr, binary.path()};
}

// A reader that ends where the entry does, placed after its length. Its offsets are the table's.
support::Reader FrameTable::entry_body(uint32_t offset) const {
  const uint64_t end = uint64_t{offset} + 4 + support::load<uint32_t>(&data_[offset]);
  return support::Reader(data_.first(end), source_).seek(offset + 4);
}

Cie FrameTable::read_cie(uint32_t offset) const {
  support::Reader in = entry_body(offset);
  in.skip(4);
  const uint8_t version = in.u8();
  const std::string_view augmentation = in.c_string();
  Cie cie{.offset = offset, .code_alignment = in.uleb(), .data_alignment = in.sleb()};
  version == 1 ? in.u8() : in.uleb();  // the return address column
  cie.has_augmentation_data = augmentation.starts_with('z');
  if (cie.has_augmentation_data) {
    const uint64_t length = in.uleb();
    const uint64_t end = in.offset() + length;
    for (const char letter : augmentation) {
      if (letter == 'R') cie.pointer_encoding = read_encoding(in);
      if (letter == 'L') cie.lsda_encoding = read_encoding(in);
      if (letter == 'S') cie.is_signal_frame = true;
      if (letter == 'P') {
        cie.personality_encoding = read_encoding(in);
        cie.personality_field = in.offset();
        cie.personality = read_pointer(in, cie.personality_encoding, address_);
      }
    }
    in.seek(end);
  } else if (!augmentation.empty()) {
    in.fail_damaged(".eh_frame has an unknown augmentation");
  }
  cie.instructions = in.bytes(in.remaining());
  return cie;
}

Fde FrameTable::read_fde(uint32_t offset) const {
  support::Reader in = entry_body(offset);
  const uint32_t cie_offset = offset + 4 - in.u32();
  const auto cie = std::ranges::lower_bound(cies_, cie_offset, {}, &Cie::offset);
  if (cie == cies_.end() || cie->offset != cie_offset) {
    in.fail_damaged("an unwind entry has no common entry");
  }
  Fde fde{.cie = &*cie, .offset = offset, .code_field = static_cast<uint32_t>(in.offset())};
  fde.code.begin = read_pointer(in, cie->pointer_encoding, address_);
  fde.code.end = fde.code.begin + read_number(in, cie->pointer_encoding);
  if (cie->has_augmentation_data) {
    const uint64_t length = in.uleb();
    const uint64_t end = in.offset() + length;
    if (length != 0 && cie->lsda_encoding != DW_EH_PE_omit) {
      fde.lsda_field = in.offset();
      fde.lsda = read_pointer(in, cie->lsda_encoding, address_);
    }
    in.seek(end);
  }
  fde.instructions = in.bytes(in.remaining());
  return fde;
}

std::optional<Fde> FrameTable::find(uint64_t address) const {
  const auto after = std::ranges::upper_bound(entries_, address, {}, &Entry::begin);
  if (after == entries_.begin() || address - after[-1].begin >= after[-1].size) return std::nullopt;
  return read(after[-1]);
}

}  // namespace temper::unwind
