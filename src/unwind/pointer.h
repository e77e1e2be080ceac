#pragma once

// Unwind tables store an address in one of several encodings (DW_EH_PE_*), named by a byte: the low
// half gives the size, and the high half what the value is relative to.

#include <dwarf.h>

#include <cstdint>

#include "support/reader.h"
#include "support/writer.h"

namespace temper::unwind {

constexpr uint8_t kRelative32 = DW_EH_PE_pcrel | DW_EH_PE_sdata4;

// Whether the encoding has a fixed size, and is absolute or relative to its own place.
bool is_supported(uint8_t encoding);
bool is_self_relative(uint8_t encoding);
// Of a supported encoding.
unsigned size_of(uint8_t encoding);

// Reads the stored number alone. Also takes the LEB128 encodings.
uint64_t read_number(support::Reader& in, uint8_t encoding);

// `base` is the address of the data's first byte. Null stays null, and an indirect pointer is
// not followed.
uint64_t read_pointer(support::Reader& in, uint8_t encoding, uint64_t base);
void write_pointer(support::Writer& out, uint8_t encoding, uint64_t base, uint64_t pointer);
// Overwrites a pointer written earlier.
void patch_pointer(support::Writer& out, size_t offset, uint8_t encoding, uint64_t base,
                   uint64_t pointer);

}  // namespace temper::unwind
