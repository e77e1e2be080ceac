#pragma once

#include <string_view>
#include <vector>

#include "elf/binary.h"

namespace temper::profile {

// Converts between a Module's offsets and the link-time addresses of a binary's code.
class Placement {
 public:
  // `anchor` is Module::anchor.
  Placement(const elf::Binary& binary, std::string_view anchor);

  explicit Placement(const std::vector<Elf64_Phdr>& segments) : Placement(segments, std::nullopt) {}

  // Both give kOutside for anything but code.
  uint64_t address_of(uint64_t offset) const;
  uint64_t offset_of(uint64_t address) const;

 private:
  // With a `base`, offsets count from that address and not from the start of the file.
  Placement(const std::vector<Elf64_Phdr>& segments, std::optional<uint64_t> base);

  struct Segment {
    uint64_t offset;
    uint64_t address;
    uint64_t size;
  };
  std::vector<Segment> segments_;
};

}  // namespace temper::profile
