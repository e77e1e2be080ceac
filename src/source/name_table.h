#pragma once

#include <absl/container/flat_hash_map.h>

#include <string_view>
#include <vector>

#include "source/model.h"

namespace temper::source {

// Numbers the names that a profile uses, for formats that store each once.
class NameTable {
 public:
  // Numbers follow the order of first use, after `first` unused ones, which have empty names.
  NameTable(const Profile& profile, uint32_t first) : names_(first) {
    for (const Function& function : profile.functions) {
      for_each_instance(function.name, function.body, [&](auto name, const Instance& instance) {
        add(name);
        for (const auto& [position, tally] : instance.positions) {
          for (const auto& [target, count] : tally.targets) add(target);
        }
      });
    }
  }

  const std::vector<std::string_view>& names() const { return names_; }
  uint32_t operator[](std::string_view name) const { return numbers_.at(name); }

 private:
  void add(std::string_view name) {
    if (numbers_.try_emplace(name, names_.size()).second) names_.push_back(name);
  }

  std::vector<std::string_view> names_;
  absl::flat_hash_map<std::string_view, uint32_t> numbers_;
};

}  // namespace temper::source
