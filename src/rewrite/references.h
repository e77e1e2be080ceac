#pragma once

#include <span>
#include <vector>

#include "cfg/graph.h"

namespace temper::rewrite {

// Something in the binary that points into a function, other than its own branches and tables.
struct Reference {
  enum class Kind : uint8_t {
    Target,   // control may arrive there: a branch, a symbol, or bytes that could be either
    Address,  // the program has the address as a value
    Access,   // an instruction reads or writes the bytes
    Hook,     // a tracer or the kernel knows the place
  };

  uint64_t target = 0;
  Kind kind = Kind::Target;

  auto operator<=>(const Reference&) const = default;
};

// The references into the given functions. Calls and pointers to their entries are left out.
class References {
 public:
  References(const cfg::Program& program, std::span<const cfg::Graph* const> graphs);

  std::span<const Reference> into(support::AddressRange range) const;

 private:
  std::vector<Reference> sorted_;
};

}  // namespace temper::rewrite
