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
  // Made on first use, as a stripped binary has none.
  const dwarf::Moves& moves();

  const elf::Binary& binary_;
  const Additions& additions_;
  elf::OriginMap origins_;
  std::optional<dwarf::Moves> moves_;
};

}  // namespace temper::rewrite
