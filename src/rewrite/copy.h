#pragma once

// A function's new code, complete but for the addresses that depend on where it is placed.

#include <optional>
#include <vector>

#include "cfg/program.h"
#include "passes/function.h"
#include "rewrite/additions.h"
#include "rewrite/unwinding.h"

namespace temper::rewrite {

// A place in a copy, or an address in the original binary.
struct Label {
  static constexpr uint32_t kOriginal = UINT32_MAX;

  uint64_t offset = 0;
  uint32_t part = kOriginal;
};

// A 32-bit field that is filled in when the code is placed.
struct Fixup {
  uint32_t offset = 0;
  passes::Link link = passes::Link::None;  // None for a place in the copy itself
  uint8_t distance_to_end = 0;             // from the field to the end of its instruction
  uint16_t part = 0;
  uint64_t target = 0;  // an address, a table's index, or an offset in `part`
};

struct CopiedCallSite {
  uint32_t begin = 0;
  uint32_t end = 0;
  std::optional<Label> landing_pad;
  uint64_t action = 0;
};

struct CodePart {
  std::vector<uint8_t> code;
  std::vector<Fixup> fixups;
  const unwind::Cie* cie = nullptr;  // null if the original had no unwind entry
  std::vector<uint8_t> frame_instructions;
  std::vector<CopiedCallSite> call_sites;
  std::vector<Origin> origins;
  std::vector<uint32_t> lockable_offsets;
  uint16_t region = 0;
  uint8_t alignment = 1;
  bool is_hot = true;
};

struct CopiedTable {
  uint64_t original = 0;
  uint64_t anchor = 0;
  uint8_t entry_size = 0;
  std::vector<Label> entries;
};

struct Copy {
  cfg::FunctionId function{};
  // The entry is the first byte of the first part.
  std::vector<CodePart> parts;
  uint32_t direct_entry = 0;  // the offset there that other copies call
  std::vector<CopiedTable> tables;
  std::vector<cfg::FunctionId> guests;  // as in the function
  // By region, without their call sites.
  std::vector<std::optional<unwind::ExceptionTable>> exception_tables;
  std::optional<uint64_t> patch_site;
  // Words that hold the function's address, and are to hold the copy's.
  std::vector<uint64_t> pointers;
  // Parts of the original to fill with traps.
  std::vector<support::AddressRange> trapped;
};

Copy assemble(const passes::Function& function, std::span<const Unwinding> regions);

}  // namespace temper::rewrite
