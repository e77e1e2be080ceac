#include "record/lookahead/emulator_pool.h"

#include <algorithm>

namespace temper::record {
namespace {

constexpr size_t kMostEmulators = 8;
constexpr size_t kMostMappings = 1 << 16;

}  // namespace

void EmulatorPool::Entry::forget() {
  emulator.forget_code();
  seen.clear();
}

// Returns false if different code has been at these addresses.
bool EmulatorPool::Entry::admit(const Code& code) {
  const support::AddressRange range = code.mapping.range;
  const auto old = seen.upper_bound(range.begin);
  if (old != seen.end() && old->second.mapping.range.overlaps(range)) return old->second == code;
  if (code.is_fixed()) seen.emplace_hint(old, range.end, code);
  return true;
}

emulate::Emulator& EmulatorPool::emulator_for(const FileVersion& program,
                                              const AddressSpace& space) {
  auto entry = std::ranges::find(entries_, program, &Entry::program);
  if (entry == entries_.end()) {
    if (entries_.size() < kMostEmulators && !entries_.back().seen.empty()) entries_.emplace_back();
    entry = std::prev(entries_.end());
    entry->program = program;
    entry->forget();
  }
  entries_.splice(entries_.begin(), entries_, entry);

  const auto admit = [&](const Code& code) { return entry->admit(code); };
  if (entry->seen.size() > kMostMappings || !std::ranges::all_of(space.code(), admit)) {
    entry->forget();
    std::ranges::for_each(space.code(), admit);
  }
  return entry->emulator;
}

}  // namespace temper::record
