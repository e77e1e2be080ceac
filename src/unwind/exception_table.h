#pragma once

#include <optional>
#include <span>
#include <vector>

#include "support/writer.h"
#include "unwind/frame_table.h"

namespace temper::unwind {

// What to do when an exception passes through a stretch of code. Code in no call site must not
// throw.
struct CallSite {
  support::AddressRange code;
  uint64_t landing_pad = 0;  // 0: keep unwinding
  uint64_t action = 0;
};

// A function's language-specific data area, in the form that GCC, LLVM and rustc share.
struct ExceptionTable {
  std::vector<CallSite> call_sites;  // in address order
  support::Bytes actions;
  uint8_t type_encoding = 0xff;
  std::vector<uint64_t> types;  // by filter, from 1
  support::Bytes specifications;

  const CallSite* site_at(uint64_t address) const;
};

// Nothing if the table is of another form, or could not be moved. The entry must have a table.
std::optional<ExceptionTable> read_exception_table(const elf::Binary& binary, const Fde& fde);

// Appends a table with the actions and types of `original` and new call sites, for code that starts
// at `code_begin`. `out` is loaded at `base`. Landing pads may lie anywhere within 2 GiB,
// except at `code_begin` itself.
void write_exception_table(support::Writer& out, uint64_t base, const ExceptionTable& original,
                           std::span<const CallSite> call_sites, uint64_t code_begin);

}  // namespace temper::unwind
