#pragma once

#include <cstdint>
#include <memory>

namespace temper::profile {

// A place in some module, in one word, so that it is the same in every process: see ModuleTable.
using Location = uint64_t;

struct Mapping {
  uint64_t start = 0;
  uint64_t size = 0;
  Location location = 0;  // of `start`

  uint64_t end() const { return start + size; }
  bool contains(uint64_t address) const { return address - start < size; }
  Location location_of(uint64_t address) const { return address - start + location; }
};

// What one process has mapped at one moment. Copies share structure, so a fork costs nothing, and
// other threads can go on reading an old state while the next one is built.
class AddressSpace {
 public:
  // Replaces whatever lay there.
  void map(const Mapping& mapping);
  const Mapping* find(uint64_t address) const;
  // The lowest mapping that ends at `address` or later.
  const Mapping* find_reaching(uint64_t address) const;

  struct Node;

 private:
  std::shared_ptr<const Node> root_;
};

}  // namespace temper::profile
