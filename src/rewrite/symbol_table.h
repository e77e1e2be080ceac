#pragma once

#include "rewrite/additions.h"
#include "rewrite/section_table.h"

namespace temper::rewrite {

// Gives each copy its original's name, if `file` has a symbol table. `sections`
// started as that file's, and has the new code sections from `first_code` on.
void name_copies(const elf::Binary& file, const Additions& additions, uint16_t first_code,
                 SectionTable& sections);

// The same for a stripped file, whose functions are known by the names that it exports. It gets a
// table of those and of their copies.
void name_exported_copies(const elf::Binary& file, const Additions& additions, uint16_t first_code,
                          SectionTable& sections);

}  // namespace temper::rewrite
