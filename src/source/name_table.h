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
  // `name` is a view taken from the profile.
  uint32_t operator[](std::string_view name) const { return by_location_.at(location(name)); }

 private:
  using Location = std::pair<const void*, size_t>;
  static Location location(std::string_view name) { return {name.data(), name.size()}; }

  void add(std::string_view name) {
    const auto [known, is_new] = by_location_.try_emplace(location(name));
    if (!is_new) return;
    known->second = by_text_.try_emplace(name, names_.size()).first->second;
    if (known->second == names_.size()) names_.push_back(name);
  }

  std::vector<std::string_view> names_;
  absl::flat_hash_map<std::string_view, uint32_t> by_text_;
  // C++ names run to hundreds of bytes, and most uses of one point at the same bytes.
  absl::flat_hash_map<Location, uint32_t> by_location_;
};

}  // namespace temper::source
