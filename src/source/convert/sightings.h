#pragma once

#include <vector>

#include "source/convert/subject.h"

namespace temper::source {

// What shows that a block executes a source position.
enum class Sign : uint8_t {
  Marker,  // of a statement's start, which stays put when the statement's code moves
  Branch,
  Call,
  Code,  // any other instruction
};

struct Sighting {
  dwarf::ScopeId scope{};
  Position position;
  Sign sign = Sign::Code;
  uint32_t column = 0;
  cfg::BlockId block{};
  uint32_t instruction = 0;  // indexes the graph's
  uint16_t multiplicity = 1;
  uint16_t copy = 0;
};

struct ScopeUse {
  uint64_t bytes_run = 0;  // not counting the calls inlined into it
  bool ran = false;        // counting them
  bool is_seen = false;
};

struct Sightings {
  // Sorted by scope, position, sign, column and block.
  std::vector<Sighting> list;
  // By slot.
  std::vector<ScopeUse> scopes;
};

// Lays a function's line table over its blocks.
Sightings find_sightings(const Subject& subject);

}  // namespace temper::source
