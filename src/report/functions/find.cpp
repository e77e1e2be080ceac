#include <absl/strings/numbers.h>

#include <algorithm>

#include "report/functions/ranking.h"
#include "support/error.h"
#include "support/source_name.h"
#include "support/text.h"

namespace temper::report {
namespace {

bool any_region(const FunctionHeat& heat, const auto& holds) {
  return heat.counted != nullptr ? std::ranges::any_of(heat.counted->graph.regions, holds)
                                 : holds(heat.id);
}

bool has_symbol(const cfg::Program& program, const FunctionHeat& heat, std::string_view name) {
  return any_region(heat, [&](cfg::FunctionId id) {
    const auto symbols = program.symbols(id);
    if (symbols.empty()) return program.name(id) == name;
    return std::ranges::find(symbols, name, &elf::Symbol::name) != symbols.end();
  });
}

bool has_source_name(const cfg::Program& program, const FunctionHeat& heat, std::string_view name) {
  return support::is_source_name(name, support::demangle(program.name(heat.id)));
}

bool holds_address(const cfg::Program& program, const FunctionHeat& heat, std::string_view name) {
  uint64_t address = 0;
  return name.starts_with("0x") && absl::SimpleHexAtoi({name.data(), name.size()}, &address) &&
         any_region(heat,
                    [&](cfg::FunctionId id) { return program[id].range().contains(address); });
}

}  // namespace

std::vector<FunctionHeat> find_functions(const cfg::Program& program, const Ranking& ranking,
                                         std::string_view name) {
  std::vector<FunctionHeat> found;
  for (const auto matches : {has_symbol, holds_address, has_source_name}) {
    std::ranges::copy_if(ranking.functions, std::back_inserter(found),
                         [&](const FunctionHeat& heat) { return matches(program, heat, name); });
    if (!found.empty()) return found;
  }
  support::fail(
      "{}: no function is called '{}'; it may have been inlined or stripped of its name, and "
      "'temper report --all' lists those there are",
      program.binary().path(), name);
}

}  // namespace temper::report
