#pragma once

#include <span>
#include <vector>

#include "cfg/graph.h"

namespace temper::rewrite {

// Something in the binary that points into a function, other than its own branches and tables.
struct Reference {
  enum class Kind : uint8_t {
    Target,    // control may arrive there: a branch, a symbol, or bytes that could be either
    Address,   // the program has the address as a value
    Landmark,  // the same, but not for a computed goto: to compare the program counter with
    Access,    // an instruction reads or writes the bytes
    Hook,      // a tracer or the kernel knows the place
    Runtime,   // a language's runtime looks up the function's return addresses
  };

  uint64_t target = 0;
  Kind kind = Kind::Target;

  auto operator<=>(const Reference&) const = default;
};

// The references into the given functions, and into the padding just after them. Calls and
// pointers to their entries are left out.
class References {
 public:
  References(const cfg::Program& program, std::span<const cfg::Graph* const> graphs);

  std::span<const Reference> into(support::AddressRange range) const;
  // Whether anything calls or points to the entry of a function that was guessed.
  bool bears_out(const cfg::Function& guess) const;

 private:
  std::vector<Reference> sorted_;
  std::vector<uint64_t> used_guesses_;
};

}  // namespace temper::rewrite
