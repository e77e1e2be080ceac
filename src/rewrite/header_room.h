#pragma once

#include <vector>

#include "elf/binary.h"

namespace temper::rewrite {

// How the table of program headers gets room to grow. It has to stay at the start of the file, or
// strip breaks the program.
struct HeaderRoom {
  // Either these bytes, which only the headers and the dynamic section refer to, move elsewhere...
  support::AddressRange moved;
  // ...or this many go in front of the file, and the first segment is extended down to hold them.
  uint64_t prepended = 0;
};

// `size` is that of the ELF header and the program headers together.
HeaderRoom make_header_room(const elf::Binary& binary, uint64_t size);

// Whether a dynamic entry's value is the address of a table that may be moved.
bool locates_movable_table(int64_t tag);

}  // namespace temper::rewrite
