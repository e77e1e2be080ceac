#include "rewrite/pieces.h"

#include <utility>

namespace temper::rewrite {
namespace {

// By guest. A function's entry is its lowest address, so its first code is its lowest origin.
std::vector<const Origin*> find_guest_entries(const Copy& copy) {
  std::vector<const Origin*> entries(copy.guests.size() + 1);
  for (const CodePart& part : copy.parts) {
    for (const Origin& origin : part.origins) {
      const Origin*& entry = entries[origin.guest];
      if (entry == nullptr || origin.distance < entry->distance) entry = &origin;
    }
  }
  return entries;
}

}  // namespace

void list_pieces(const cfg::Program& program, Copy& copy, std::span<const uint64_t> addresses,
                 uint32_t earlier_guests, std::vector<CopiedCode>& pieces) {
  std::vector<const Origin*> entries = find_guest_entries(copy);
  entries[0] = copy.parts.front().origins.data();
  const uint64_t host = program[copy.function].address;
  for (size_t index = 0; index < copy.parts.size(); ++index) {
    CodePart& part = copy.parts[index];
    for (const Origin& origin : part.origins) {
      const uint64_t address = addresses[index] + origin.offset;
      const bool is_first = &origin == part.origins.data();
      const bool is_entry = &origin == entries[origin.guest];
      if (is_first || is_entry || origin.guest != (&origin)[-1].guest) {
        if (!is_first) pieces.back().code.end = address;
        const cfg::FunctionId id =
            origin.guest == 0 ? copy.function : copy.guests[origin.guest - 1];
        const std::span<const elf::Symbol> names = program.symbols(id);
        pieces.push_back({.function = program[id].address,
                          .name = names.empty() ? "" : names.front().name,
                          .is_entry = is_entry,
                          .is_hot = part.is_hot,
                          .inlined_call = origin.guest == 0 ? 0 : earlier_guests + origin.guest,
                          .code = {address, addresses[index] + part.code.size()},
                          .direct_entry = is_entry && origin.guest == 0 ? copy.direct_entry : 0});
      }
      CopiedCode& piece = pieces.back();
      piece.origins.push_back({static_cast<uint32_t>(address - piece.code.begin),
                               static_cast<int32_t>(host + origin.distance - piece.function),
                               origin.is_made_up});
    }
    part.origins = std::vector<Origin>();
  }
}

}  // namespace temper::rewrite
