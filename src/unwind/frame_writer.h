#pragma once

#include <vector>

#include "support/writer.h"
#include "unwind/frame_table.h"

namespace temper::unwind {

// Builds one .eh_frame that holds a binary's entries and new ones, and its search table. Debuggers
// read a single section, so the new entries cannot have one to themselves.
class FrameWriter {
 public:
  // The new table will be loaded at `address`.
  FrameWriter(const FrameTable& original, uint64_t address);

  // `cie` is one of the original's, with 1 as its code alignment.
  void add(const Cie& cie, support::AddressRange code, uint64_t lsda, support::Bytes instructions);

  // Ends the table, and returns it.
  std::vector<uint8_t> finish();
  // The .eh_frame_hdr section, to be loaded at `address`.
  std::vector<uint8_t> search_table(uint64_t address);

 private:
  uint64_t address_;
  support::Writer out_;
  std::vector<FrameTable::Entry> entries_;
};

}  // namespace temper::unwind
