#pragma once

#include <vector>

#include "emulate/emulator.h"
#include "record/mapped_files.h"

namespace temper::record {

struct Code {
  perf::CodeMapping mapping;
  FileVersion file;

  // Loaded from a file, as opposed to made by the running program.
  bool is_fixed() const;
  bool operator==(const Code&) const = default;
};

// A traced process's memory, as one of its stopped threads sees it.
class AddressSpace : public emulate::Process {
 public:
  // Looks through `tid` from now on, and returns the code that has appeared since the last time.
  std::vector<Code> refresh(pid_t tid);

  const std::vector<Code>& code() const { return code_; }

  bool read_page(uint64_t address, uint8_t* into) override;
  emulate::CodeKind code_at(uint64_t address) override;

 private:
  bool read_clock_page(uint64_t address, uint8_t* into) const;

  pid_t tid_ = 0;
  std::vector<perf::CodeMapping> mappings_;
  std::vector<Code> code_;  // one for each mapping, by address
};

}  // namespace temper::record
