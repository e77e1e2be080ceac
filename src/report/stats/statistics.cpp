#include "report/stats/statistics.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "isa/details.h"
#include "support/error.h"
#include "support/parallel.h"

namespace temper::report {
namespace {

void keep_hottest(std::vector<OpcodeSite>& sites, size_t count) {
  std::ranges::sort(sites, [](const OpcodeSite& a, const OpcodeSite& b) {
    return std::tie(b.count, a.address) < std::tie(a.count, b.address);
  });
  sites.resize(std::min(sites.size(), count));
}

void add_site(OpcodeCount& opcode, const OpcodeSite& site, size_t site_count) {
  opcode.count += site.count;
  opcode.sites.push_back(site);
  if (opcode.sites.size() / 2 > site_count) keep_hottest(opcode.sites, site_count);
}

}  // namespace

Statistics compute_statistics(const cfg::Program& program,
                              std::span<const profile::CountedFunction> functions) {
  const std::vector<Counters> counters = support::parallel_map(
      functions.size(), [&](size_t index) { return counters_of(program, functions[index]); });
  Statistics statistics;
  for (size_t index = 0; index < functions.size(); ++index) {
    const cfg::Graph& graph = functions[index].graph;
    if (graph.doubt != cfg::Doubt::None) ++statistics.functions_left_out;
    if (counters[index] == Counters{}) continue;
    statistics.total += counters[index];
    statistics.functions.push_back({graph.function, counters[index]});
  }
  return statistics;
}

std::vector<Counter> parse_sort_keys(std::string_view list, isa::Arch arch) {
  std::vector<Counter> known = counters_for(arch);
  std::vector<Counter> keys;
  for (const absl::string_view word : absl::StrSplit(std::string(list), ',')) {
    const absl::string_view key = absl::StripAsciiWhitespace(word);
    if (absl::EqualsIgnoreCase(key, "all")) return known;
    const auto found = std::ranges::find_if(
        known, [&](Counter counter) { return absl::EqualsIgnoreCase(key, key_of(counter)); });
    if (found == known.end()) {
      throw support::UsageError(
          fmt::format("no counter is called '{}'; give 'all', or a printed name with hyphens for "
                      "its spaces, such as taken-branches",
                      std::string(key)));
    }
    keys.push_back(*found);
  }
  return keys;
}

std::vector<FunctionCounters> top_functions(std::vector<FunctionCounters> functions,
                                            std::span<const Counter> keys, bool ascending,
                                            size_t limit) {
  std::ranges::sort(functions, [&](const FunctionCounters& a, const FunctionCounters& b) {
    for (const Counter key : keys) {
      const uint64_t first = a.counters[key];
      const uint64_t second = b.counters[key];
      if (first != second) return ascending == (first < second);
    }
    return a.function < b.function;
  });
  functions.resize(std::min(functions.size(), limit));
  return functions;
}

std::vector<OpcodeCount> opcode_histogram(const cfg::Program& program,
                                          std::span<const profile::CountedFunction> functions,
                                          size_t site_count) {
  absl::flat_hash_map<isa::Opcode, OpcodeCount> by_opcode;
  for (const profile::CountedFunction& function : functions) {
    if (!is_counted(program, function)) continue;
    for (const cfg::BlockId block : function.graph.blocks.ids()) {
      const uint64_t count = function.block_counts[block];
      if (count == 0) continue;
      for (const isa::Instruction& instruction : function.graph.instructions_of(block)) {
        const support::Bytes code = program.binary().bytes_from(instruction.address);
        add_site(by_opcode[isa::opcode_of(program.arch(), code)],
                 {count, instruction.address, function.graph.blocks[block].address}, site_count);
      }
    }
  }

  std::vector<OpcodeCount> histogram;
  for (auto& [opcode, row] : by_opcode) {
    row.mnemonic = isa::mnemonic(program.arch(), opcode);
    keep_hottest(row.sites, site_count);
    histogram.push_back(std::move(row));
  }
  std::ranges::sort(histogram, [](const OpcodeCount& a, const OpcodeCount& b) {
    return std::tie(b.count, a.mnemonic) < std::tie(a.count, b.mnemonic);
  });
  return histogram;
}

}  // namespace temper::report
