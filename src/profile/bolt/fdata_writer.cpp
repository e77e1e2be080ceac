#include "profile/bolt/fdata_writer.h"

#include <fmt/compile.h>

#include "isa/decode.h"
#include "profile/bolt/edges.h"
#include "profile/bolt/names.h"
#include "profile/flow/graphs.h"
#include "profile/flow/observed.h"

namespace temper::profile {
namespace {

// Writes addresses as "1 NAME OFFSET".
class Places {
 public:
  explicit Places(const cfg::Program& program)
      : program_(program), names_(program), prefixes_(program.functions().size()) {}

  // `hint` is the function of an earlier address, and becomes that of this one, if it has any.
  bool locate(uint64_t address, cfg::FunctionId& hint) const {
    if (hint != support::kNone<cfg::FunctionId> && program_[hint].range().contains(address))
      return true;
    hint = program_.function_containing(address).value_or(support::kNone<cfg::FunctionId>);
    return hint != support::kNone<cfg::FunctionId>;
  }

  void append(uint64_t address, cfg::FunctionId function, std::string& text) {
    if (function == support::kNone<cfg::FunctionId>) {
      text += "0 [unknown] 0 ";
      return;
    }
    std::string& prefix = prefixes_[function];
    if (prefix.empty()) {
      prefix = "1 ";
      for (const char each : names_.name(function)) {
        if (each == ' ' || each == '\\') prefix += '\\';
        prefix += each == '\n' || each == '\r' ? '?' : each;
      }
    }
    text += prefix;
    std::array<char, 20> digits{};
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE(" {:x} "),
                                              address - program_[function].address));
  }

 private:
  const cfg::Program& program_;
  BoltNames names_;
  support::IdVector<cfg::FunctionId, std::string> prefixes_;
};

std::string write_samples(const cfg::Program& program, const std::vector<SampleCount>& samples,
                          std::string_view event) {
  Places places(program);
  std::string text;
  auto function = support::kNone<cfg::FunctionId>;
  for (const SampleCount& sample : samples) {
    if (!places.locate(sample.address, function)) continue;
    places.append(sample.address, function, text);
    text += fmt::format(FMT_COMPILE("{}\n"), sample.count);
  }
  return text.empty() ? text : fmt::format("no_lbr {}:\n{}", event, text);
}

std::string write_branches(const cfg::Program& program, const std::vector<BranchCount>& branches) {
  Places places(program);
  std::string text;
  auto source = support::kNone<cfg::FunctionId>;
  for (const BranchCount& branch : branches) {
    const bool has_source = places.locate(branch.from, source);
    cfg::FunctionId target = source;
    if (!places.locate(branch.to, target) && !has_source) continue;
    places.append(branch.from, source, text);
    places.append(branch.to, target, text);
    std::array<char, 48> digits{};
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{} {}\n"),
                                              branch.mispredicts, branch.count));
  }
  return text;
}

BranchCount as_branch(const cfg::Graph& graph, cfg::EdgeId id, uint64_t count) {
  const cfg::Edge& edge = graph.edges[id];
  return {graph.last_instruction(edge.from).address, graph.blocks[edge.to].address, count};
}

bool is_return(const cfg::Program& program, uint64_t address) {
  if (address == kOutside) return false;
  const auto source = isa::decode(program.arch(), program.binary().bytes_from(address), address);
  return source && source->flow == isa::Flow::Return;
}

}  // namespace

// BOLT wants the edges that were not taken too, and has no use for returns.
std::string write_fdata(const cfg::Program& program, const BinaryCounts& counts,
                        std::string_view event) {
  if (counts.evidence == Evidence::Samples) return write_samples(program, counts.samples, event);
  const Observer observer(counts);
  const auto fall_throughs_of = [&](const cfg::Graph& graph) {
    const Observed observed = observer.observe(graph);
    const std::vector<bool> is_implied = find_implied_edges(graph);
    std::vector<BranchCount> edges;
    for (const cfg::EdgeId id : graph.edges.ids()) {
      if (graph.edges[id].kind != cfg::EdgeKind::FallThrough || observed.edges[id] == 0) continue;
      if (!is_implied[support::index_of(id)])
        edges.push_back(as_branch(graph, id, observed.edges[id]));
    }
    return edges;
  };
  BinaryCounts lines;
  for (const auto& edges :
       map_graphs(program, functions_with_counts(program, counts), fall_throughs_of)) {
    lines.branches.insert(lines.branches.end(), edges.begin(), edges.end());
  }
  normalize(lines);
  BinaryCounts taken;
  uint64_t last_source = kOutside;
  bool returns = false;
  for (const BranchCount& branch : counts.branches) {
    if (std::exchange(last_source, branch.from) != branch.from)
      returns = is_return(program, branch.from);
    if (!returns) taken.branches.push_back(branch);
  }
  add(lines, std::move(taken));
  return write_branches(program, lines.branches);
}

std::string write_inferred_fdata(const cfg::Program& program, const BinaryCounts& counts) {
  BinaryCounts lines;
  const std::vector<CountedFunction> functions = count_functions(program, counts);
  absl::flat_hash_map<uint64_t, uint64_t> calls_to;
  for (const CountedFunction& function : functions) {
    const cfg::Graph& graph = function.graph;
    const std::vector<bool> is_implied = find_implied_edges(graph);
    for (const cfg::EdgeId id : graph.edges.ids()) {
      if (is_implied[support::index_of(id)] || function.edge_counts[id] == 0) continue;
      lines.branches.push_back(as_branch(graph, id, function.edge_counts[id]));
    }
    for (const CallCount& call : function.calls) {
      lines.branches.push_back({call.site, call.target, call.count});
      calls_to[call.target] += call.count;
    }
  }
  // BOLT takes a function's count from the calls to it.
  for (const CountedFunction& function : functions) {
    const uint64_t entry = program[function.graph.function].address;
    if (function.entry_count > calls_to[entry]) {
      lines.branches.push_back({kOutside, entry, function.entry_count - calls_to[entry]});
    }
  }
  normalize(lines);
  return write_branches(program, lines.branches);
}

}  // namespace temper::profile
