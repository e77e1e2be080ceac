#include "profile/bolt/names.h"

#include <fmt/core.h>

namespace temper::profile {

BoltNames::BoltNames(const cfg::Program& program) : program_(program) {
  absl::flat_hash_map<absl::string_view, uint32_t> seen;
  for (const cfg::FunctionId id : program.functions().ids()) {
    for (const elf::Symbol& symbol : program.symbols(id)) {
      if (symbol.binding != STB_LOCAL) continue;
      const uint32_t number = ++seen[{symbol.name.data(), symbol.name.size()}];
      if (number > 1) numbers_[&symbol] = number;
    }
  }
}

std::string BoltNames::name(const elf::Symbol& symbol) const {
  if (symbol.binding != STB_LOCAL) return std::string(symbol.name);
  const auto found = numbers_.find(&symbol);
  return fmt::format("{}/{}", symbol.name, found == numbers_.end() ? 1 : found->second);
}

std::string BoltNames::name(cfg::FunctionId id) const {
  constexpr std::string_view kStubSuffix = "@plt";
  const std::span<const elf::Symbol> symbols = program_.symbols(id);
  if (!symbols.empty()) return name(symbols.front());
  const std::string own = program_.name(id);
  if (own.ends_with(kStubSuffix)) return own.substr(0, own.size() - kStubSuffix.size()) + "@PLT";
  return fmt::format("__BOLT_FDE_FUNCat{:x}", program_[id].address);
}

absl::flat_hash_map<std::string, cfg::FunctionId> BoltNames::index() const {
  absl::flat_hash_map<std::string, cfg::FunctionId> index;
  absl::flat_hash_map<std::string, uint32_t> seen;
  index.reserve(program_.functions().size());
  for (const cfg::FunctionId id : program_.functions().ids()) {
    if (program_.symbols(id).empty()) index.try_emplace(name(id), id);
    for (const elf::Symbol& symbol : program_.symbols(id)) {
      index.try_emplace(name(symbol), id);
      if (symbol.binding != STB_LOCAL || symbol.file.empty()) continue;
      const std::string in_file = fmt::format("{}/{}/", symbol.name, symbol.file);
      index.try_emplace(in_file + std::to_string(++seen[in_file]), id);
    }
  }
  return index;
}

}  // namespace temper::profile
