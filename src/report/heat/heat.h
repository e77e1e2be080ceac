#pragma once

// Counts by address alone: nothing here decodes an instruction.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "elf/binary.h"
#include "profile/load.h"

namespace temper::report {

struct NamedRange {
  std::string name;
  support::AddressRange range;
};

struct CodeLayout {
  // The executable sections in address order; the executable segments, if there are none.
  std::vector<NamedRange> sections;
  // From __hot_start to __hot_end; empty without those symbols.
  support::AddressRange hot_text;

  // The index of the section that holds `address`.
  std::optional<size_t> section_at(uint64_t address) const;
};

CodeLayout code_layout(const elf::Binary& binary);

struct HeatOptions {
  uint64_t bucket_size = 64;
  // Both inclusive. Without a minimum, the map of a kernel image leaves out user space.
  std::optional<uint64_t> min_address;
  uint64_t max_address = UINT64_MAX;
};

struct Bucket {
  uint64_t address = 0;
  uint64_t count = 0;
};

// The filled buckets of one size, in address order.
struct Heatmap {
  uint64_t bucket_size = 0;
  std::vector<Bucket> buckets;

  uint64_t total() const;
  // `size` is a multiple of bucket_size.
  Heatmap coarsened(uint64_t size) const;
};

struct Heat {
  CodeLayout layout;
  // Everything that the process ran.
  Heatmap map;
  // The part of it in the binary's sections. A bucket is cut wherever a section or the hot text
  // begins or ends, so that a small section keeps its own counts.
  std::vector<Bucket> pieces;
  // Distinct ranges left out for running backwards or too far.
  uint64_t invalid_ranges = 0;

  // The binary's own code alone.
  Heatmap own_map() const;
};

Heat measure_heat(CodeLayout layout, const profile::LoadedProfile& loaded, HeatOptions options);

}  // namespace temper::report
