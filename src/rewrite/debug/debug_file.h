#pragma once

#include "rewrite/debug/descriptions.h"
#include "rewrite/elf_writer.h"

namespace temper::rewrite {

constexpr std::string_view kDebugLinkSection = ".gnu_debuglink";

// The loaded part of a rewritten binary, which its debug file has to mirror.
struct LoadedImage {
  const elf::Binary& original;
  const std::vector<Elf64_Phdr>& segments;
  SectionTable& sections;
  uint16_t first_code_section;
  support::Bytes build_id;
};

// Writes the debug file of a rewritten binary, and returns the section that links the binary to it.
dwarf::SectionContents write_debug_file(const SeparateDebugInfo& separate,
                                        const LoadedImage& loaded, const Additions& additions,
                                        Descriptions& descriptions);

}  // namespace temper::rewrite
