// Follows the "Loads and Stores" and SVE tables of Arm's A64 encoding index.

#include "isa/aarch64/details.h"
#include "isa/aarch64/fields.h"

namespace temper::isa::aarch64 {
namespace {

constexpr MemoryUse kLoad{.loads = true};
constexpr MemoryUse kStore{.stores = true};
constexpr MemoryUse kBoth{.loads = true, .stores = true};

MemoryUse load_if(bool is_load) { return is_load ? kLoad : kStore; }

MemoryUse single_register_use(Word word) {
  if (word.matches(0x05200c00, 0x00200000)) {  // atomic operations, and ldapr among them
    return word.bits(15, 12) == 0b1100 ? kLoad : kBoth;
  }
  if (word.matches(0x05200400, 0x00200400)) return kLoad;  // ldraa, ldrab
  if (word.bit(26)) return load_if(word.bit(22));          // a vector register
  if (word.matches(0xc0c00000, 0xc0800000)) return {};     // prfm
  return load_if(word.bits(23, 22) != 0);
}

}  // namespace

MemoryUse memory_use(support::Bytes code) {
  const Word word{support::load<uint32_t>(code.data())};
  if (word.matches(0x9e000000, 0x84000000)) return load_if(word.bits(31, 29) != 0b111);  // SVE
  if (!word.matches(0x0a000000, 0x08000000)) return {};

  if (word.matches(0x38000000, 0x38000000)) return single_register_use(word);
  if (word.matches(0x3b000000, 0x18000000)) {  // a literal
    return word.matches(0xc4000000, 0xc0000000) ? MemoryUse{} : kLoad;
  }
  if (word.matches(0x3b200c00, 0x19000400)) {  // memory copy, memory set
    return word.bits(23, 22) == 0b11 ? kStore : kBoth;
  }
  if (word.matches(0x3f200000, 0x19000000)) return load_if(word.bits(23, 22) != 0);  // ldapur
  if (word.matches(0x3fa00000, 0x08a00000) || word.matches(0xbfa00000, 0x08200000)) {
    return kBoth;  // cas, casp
  }
  return load_if(word.bit(22));  // pairs, exclusives and vector structures
}

}  // namespace temper::isa::aarch64
