#include "source/convert/symbols.h"

#include <algorithm>

#include "cfg/veneers.h"
#include "profile/exact/partial.h"
#include "source/convert.h"
#include "source/names.h"

namespace temper::source {
namespace {

// The complete and base variants of a constructor or destructor (C1 and C2, D1 and D2), which a
// compiler makes from one body.
bool are_variants(std::string_view a, std::string_view b) {
  if (a.size() != b.size() || !a.starts_with("_Z")) return false;
  const size_t at = std::ranges::mismatch(a, b).in1 - a.begin();
  return at < a.size() && (a[at - 1] == 'C' || a[at - 1] == 'D') && a[at] + b[at] == '1' + '2' &&
         a.substr(at + 1) == b.substr(at + 1);
}

// Compilers give the body to the base variant, whose name sorts last.
std::string_view preferred_name(std::span<const elf::Symbol> symbols) {
  if (symbols.empty()) return {};
  std::string_view name = symbols[0].name;
  for (const elf::Symbol& symbol : symbols.subspan(1)) {
    if (are_variants(name, symbol.name)) name = std::max(name, symbol.name);
  }
  return original_name(name);
}

std::vector<std::string_view> symbols_where(const cfg::Program& program, const auto& is_wanted) {
  std::vector<std::string_view> names;
  for (const cfg::FunctionId id : program.functions().ids()) {
    if (program[id].kind != cfg::FunctionKind::Normal || !is_wanted(id)) continue;
    for (const elf::Symbol& symbol : program.symbols(id))
      names.push_back(original_name(symbol.name));
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace

Function describe_function(const cfg::Program& program, const profile::CountedFunction& counted,
                           std::string_view declared) {
  const std::span<const elf::Symbol> symbols = program.symbols(counted.graph.function);
  const bool is_a_symbol = std::ranges::any_of(
      symbols, [&](const elf::Symbol& symbol) { return original_name(symbol.name) == declared; });
  Function function{.name = is_a_symbol || symbols.empty() ? declared : preferred_name(symbols),
                    .first_run = counted.first_run,
                    .address = program[counted.graph.function].address};
  for (const elf::Symbol& symbol : symbols) {
    function.is_part |= symbol.name.find(".part.") != std::string_view::npos;
    const std::string_view alias = original_name(symbol.name);
    if (alias != function.name && !are_variants(alias, function.name)) {
      function.aliases.push_back(alias);
    }
  }
  return function;
}

std::span<const profile::CallCount> calls_at(const profile::CountedFunction& function,
                                             uint64_t site) {
  return std::ranges::equal_range(function.calls, site, {}, &profile::CallCount::site);
}

void add_targets(const cfg::Program& program, std::span<const profile::CallCount> calls,
                 Tally& tally) {
  uint64_t outside = 0;
  for (const profile::CallCount& call : calls) {
    const uint64_t address = cfg::veneer_target(program, call.target).value_or(call.target);
    const std::optional<cfg::FunctionId> callee = program.function_starting_at(address);
    const bool is_known = callee && program[*callee].kind == cfg::FunctionKind::Normal;
    const std::string_view target = is_known ? preferred_name(program.symbols(*callee)) : "";
    if (target.empty()) {
      outside += call.count;
    } else if (call.count != 0) {
      tally.targets[target] += call.count;
    }
  }
  // Compilers take a target's share from the sum of those listed.
  if (outside != 0 && calls.size() > 1) tally.targets[kOutsideTarget] += outside;
}

std::vector<std::string_view> list_symbols(const cfg::Program& program) {
  return symbols_where(program, [](cfg::FunctionId) { return true; });
}

std::vector<std::string_view> partial_symbols(const cfg::Program& program,
                                              const profile::BinaryCounts& counts,
                                              const dwarf::DebugInfo* debug) {
  const auto is_partial = profile::find_partial(program, counts);
  return symbols_where(program, [&](cfg::FunctionId id) {
    return is_partial[id] && (debug == nullptr || debug->unit_containing(program[id].address));
  });
}

bool has_flow_sensitive_discriminators(const elf::Binary& binary) {
  const elf::Section* names = binary.find_section(".strtab");
  if (names == nullptr) return false;
  const support::Bytes text = binary.contents(*names);
  constexpr char kMarker[] = "__llvm_fs_discriminator__";
  return !text.empty() && memmem(text.data(), text.size(), kMarker, sizeof kMarker) != nullptr;
}

}  // namespace temper::source
