#include "cfg/copies.h"

#include "isa/decode.h"

namespace temper::cfg {
namespace {

support::AddressRange range_of(const elf::Binary& binary, std::string_view name) {
  const elf::Section* section = binary.find_section(name);
  return section != nullptr ? section->range() : support::AddressRange{};
}

bool runs_off_its_end(const elf::Binary& binary, support::AddressRange code) {
  const isa::Arch arch = isa::arch_of(binary.header().e_machine);
  for (uint64_t address = code.begin;;) {
    const auto next = isa::decode(arch, binary.bytes_from(address), address);
    if (!next) return false;
    address = next->end();
    if (address >= code.end) return next->may_continue();
  }
}

}  // namespace

void join_pieces_of_copies(const elf::Binary& binary, const elf::UndoRecord& undo,
                           std::vector<Function>& functions) {
  const support::AddressRange hot = range_of(binary, ".text.hot.temper");
  const support::AddressRange cold = range_of(binary, ".text.cold.temper");
  size_t kept = 0;
  support::AddressRange before;
  for (Function piece : functions) {
    const support::AddressRange code = piece.range();
    const bool is_further = (hot.contains(code.begin) || cold.contains(code.begin)) &&
                            !undo.function_entered_at(code.begin);
    // A copy's hot code is all in one place. Nothing marks where its cold code starts.
    const bool is_joined =
        is_further &&
        (hot.contains(code.begin) ? hot.contains(before.begin)
                                  : before.end == code.begin && runs_off_its_end(binary, before));
    before = code;
    if (is_joined && kept != 0) {
      functions[kept - 1].size = code.end - functions[kept - 1].address;
      continue;
    }
    if (is_further) piece.kind = FunctionKind::Fragment;
    functions[kept++] = piece;
  }
  functions.resize(kept);
}

}  // namespace temper::cfg
