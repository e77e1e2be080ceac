#include "source/names.h"

#include <absl/container/flat_hash_set.h>

#include <fmt/core.h>

#include <algorithm>

#include "support/text.h"

namespace temper::source {
namespace {

constexpr double kNotableLoss = 0.001;

constexpr std::string_view kCloneSuffixes[] = {
    ".cold",     ".part", ".isra",   ".constprop",   ".localalias",
    ".lto_priv", ".llvm", ".__part", ".specialized",
};

std::string_view without_number(std::string_view name) {
  const size_t last = name.find_last_not_of("0123456789");
  const bool has_number = last != name.npos && last + 1 < name.size() && name[last] == '.';
  return has_number ? name.substr(0, last) : name;
}

}  // namespace

std::string_view original_name(std::string_view symbol) {
  if (symbol.find('.') == symbol.npos) return symbol;
  while (true) {
    const std::string_view stem = without_number(symbol);
    const size_t dot = stem.rfind('.');
    if (dot == stem.npos || dot == 0 || std::ranges::count(kCloneSuffixes, stem.substr(dot)) == 0) {
      return symbol;
    }
    symbol = stem.substr(0, dot);
  }
}

Declaration declaration_of(std::string_view name, const Instance& instance) {
  if (instance.checksum != 0) return {name, instance.checksum, ""};
  return {name, instance.line, instance.file.substr(instance.file.rfind('/') + 1)};
}

void merge_copies(Profile& profile) {
  const auto declaration = [](const Function& f) { return declaration_of(f.name, f.body); };
  std::ranges::stable_sort(profile.functions, {}, declaration);
  std::vector<Function> merged;
  for (Function& function : profile.functions) {
    if (merged.empty() || declaration(merged.back()) != declaration(function)) {
      merged.push_back(std::move(function));
    } else {
      absorb(merged.back(), std::move(function));
    }
  }
  profile.functions = std::move(merged);
  profile.sort();
}

void keep_hottest_of_each_name(Profile& profile, std::string_view remedy,
                               std::vector<std::string>& warnings) {
  std::vector<Function> kept;
  double whole = 0;
  double lost = 0;
  std::pair<uint64_t, std::string_view> greatest_loss;
  for (Function& function : profile.functions) {
    whole += function.body.total;
    if (kept.empty() || kept.back().name != function.name) {
      kept.push_back(std::move(function));
      continue;
    }
    if (function.body.total > kept.back().body.total) std::swap(kept.back(), function);
    lost += function.body.total;
    greatest_loss = std::max(greatest_loss, {function.body.total, function.name});
  }
  profile.functions = std::move(kept);
  if (lost < kNotableLoss * whole || lost == 0) return;
  warnings.push_back(
      fmt::format("static functions share the name {}; each such name gets the profile "
                  "of its hottest, which leaves out {:.1f}% of the counts; {}",
                  support::demangle(greatest_loss.second), 100 * lost / whole, remedy));
}

void copy_to_aliases(Profile& profile) {
  absl::flat_hash_set<std::string_view> taken;
  for (const Function& function : profile.functions) taken.insert(function.name);
  std::vector<Function> copies;
  for (const Function& function : profile.functions) {
    for (const std::string_view alias : function.aliases) {
      if (!taken.insert(alias).second) continue;
      copies.push_back({alias, function.body, function.first_run, function.address});
      copies.back().body.file = {};
    }
  }
  std::ranges::move(copies, std::back_inserter(profile.functions));
  profile.sort();
}

}  // namespace temper::source
