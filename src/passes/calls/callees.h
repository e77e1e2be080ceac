#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>

#include "profile/counted_function.h"

namespace temper::passes {

// The functions that ran, by index and by address. It refers to its arguments.
class Callees {
 public:
  // `may_copy` is by index too.
  Callees(const cfg::Program& program, std::span<const profile::CountedFunction> functions,
          std::span<const uint8_t> may_copy)
      : program_(program), functions_(functions), may_copy_(may_copy) {
    for (uint32_t index = 0; index < size(); ++index) index_at_[address(index)] = index;
  }

  const cfg::Program& program() const { return program_; }
  size_t size() const { return functions_.size(); }
  const profile::CountedFunction& operator[](size_t index) const { return functions_[index]; }
  uint64_t address(size_t index) const {
    return program_[functions_[index].graph.function].address;
  }
  bool may_copy(size_t index) const { return may_copy_[index] != 0; }

  std::optional<uint32_t> find(uint64_t address) const {
    const auto found = index_at_.find(address);
    return found == index_at_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  const cfg::Program& program_;
  std::span<const profile::CountedFunction> functions_;
  std::span<const uint8_t> may_copy_;
  absl::flat_hash_map<uint64_t, uint32_t> index_at_;
};

}  // namespace temper::passes
