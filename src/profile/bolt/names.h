#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>

#include "cfg/program.h"

namespace temper::profile {

// BOLT's names for a program's functions. It numbers local symbols, since they need not be unique:
// the second "f" is "f/2" and, if it is the first in a.c, also "f/a.c/1".
class BoltNames {
 public:
  explicit BoltNames(const cfg::Program& program);

  std::string name(cfg::FunctionId id) const;
  // Every name that BOLT may use, aliases too.
  absl::flat_hash_map<std::string, cfg::FunctionId> index() const;

 private:
  std::string name(const elf::Symbol& symbol) const;

  const cfg::Program& program_;
  // Only for symbols that are not the first of their name.
  absl::flat_hash_map<const elf::Symbol*, uint32_t> numbers_;
};

}  // namespace temper::profile
