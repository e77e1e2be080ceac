#include "elf/properties.h"

namespace temper::elf {

bool wants_shadow_stack(const Binary& binary) {
  constexpr size_t kAlignment = 8;
  const Section* section = binary.find_section(".note.gnu.property");
  if (section == nullptr) return false;
  for (const Note& note : binary.notes(*section)) {
    if (note.owner != "GNU" || note.type != NT_GNU_PROPERTY_TYPE_0) continue;
    for (support::Reader in = binary.reader(note.data); !in.at_end();) {
      const uint32_t type = in.u32();
      const uint32_t size = in.u32();
      support::Reader value = in.take(support::align_up(size, kAlignment));
      if (type == GNU_PROPERTY_X86_FEATURE_1_AND) {
        return (value.u32() & GNU_PROPERTY_X86_FEATURE_1_SHSTK) != 0;
      }
    }
  }
  return false;
}

}  // namespace temper::elf
