#include "profile/bolt/names.h"

#include <fmt/core.h>

namespace temper::profile {

BoltNames::BoltNames(const cfg::Program& program) : program_(program) {
  absl::flat_hash_map<std::string_view, uint32_t> in_program;
  absl::flat_hash_map<std::pair<std::string_view, std::string_view>, uint32_t> in_file;
  for (const cfg::FunctionId id : program.functions().ids()) {
    for (const elf::Symbol& symbol : program.symbols(id)) {
      if (symbol.binding != STB_LOCAL) continue;
      const Numbers numbers{++in_program[symbol.name], ++in_file[{symbol.name, symbol.file}]};
      if (numbers.in_program > 1) numbers_[&symbol] = numbers;
    }
  }
}

std::string BoltNames::name(const elf::Symbol& symbol, bool with_file) const {
  if (symbol.binding != STB_LOCAL) return std::string(symbol.name);
  const auto found = numbers_.find(&symbol);
  const Numbers numbers = found == numbers_.end() ? Numbers{} : found->second;
  return with_file && !symbol.file.empty()
             ? fmt::format("{}/{}/{}", symbol.name, symbol.file, numbers.in_file)
             : fmt::format("{}/{}", symbol.name, numbers.in_program);
}

std::string BoltNames::name(cfg::FunctionId id) const {
  constexpr std::string_view kStubSuffix = "@plt";
  const std::span<const elf::Symbol> symbols = program_.symbols(id);
  if (!symbols.empty()) return name(symbols.front(), true);
  const std::string own = program_.name(id);
  if (own.ends_with(kStubSuffix)) return own.substr(0, own.size() - kStubSuffix.size()) + "@PLT";
  return fmt::format("__BOLT_FDE_FUNCat{:x}", program_[id].address);
}

absl::flat_hash_map<std::string, cfg::FunctionId> BoltNames::index() const {
  absl::flat_hash_map<std::string, cfg::FunctionId> index;
  for (const cfg::FunctionId id : program_.functions().ids()) {
    index.try_emplace(name(id), id);
    for (const elf::Symbol& symbol : program_.symbols(id)) {
      index.try_emplace(name(symbol, true), id);
      index.try_emplace(name(symbol, false), id);
    }
  }
  return index;
}

}  // namespace temper::profile
