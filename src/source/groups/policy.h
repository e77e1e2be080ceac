#pragma once

#include <optional>
#include <string>
#include <vector>

#include "source/groups/modules.h"

namespace temper::source::groups {

enum class Reason : uint8_t {
  NoOptions,
  ConflictingOptions,
  Excluded,
  Language,
  Flags,
  Memory,
  // The rest apply to unity groups alone.
  Target,
  Options,
  Names,
};

struct Objection {
  Reason reason{};
  std::string detail;  // the flag, name or file at fault, where there is one
};

// Decides which modules may be compiled together, and keeps the groups so far.
class Policy {
 public:
  virtual ~Policy() = default;
  // Makes the code of `callee` visible to `caller`, or says why not. An objection is final.
  virtual std::optional<Objection> join(ModuleId caller, ModuleId callee) = 0;
  // The same, for a pair that the profiled build had already joined.
  virtual std::optional<Objection> keep(ModuleId caller, ModuleId callee) = 0;
  // The others in the module's group, in order.
  virtual std::vector<ModuleId> companions(ModuleId module) const = 0;
};

// The rules that any two modules must meet.
std::optional<Objection> check_compatible(const Module& caller, const Module& callee);

}  // namespace temper::source::groups
