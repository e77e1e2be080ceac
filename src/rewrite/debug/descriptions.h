#pragma once

#include "dwarf/update/code_moves.h"
#include "rewrite/additions.h"
#include "rewrite/section_table.h"

namespace temper::rewrite {

// What debuggers and tracers need to know about the copies.
class Descriptions {
 public:
  Descriptions(const elf::Binary& binary, const Additions& additions);

  const elf::OriginMap& origins() const { return origins_; }
  // Extends the DWARF and the probes that `file` has, which is the binary or its debug file.
  // `sections` started as that file's.
  void add_to(const elf::Binary& file, SectionTable& sections);

 private:
  dwarf::Moves moves_within(std::span<const support::AddressRange> code) const;

  const elf::Binary& binary_;
  const Additions& additions_;
  elf::OriginMap origins_;
};

}  // namespace temper::rewrite
