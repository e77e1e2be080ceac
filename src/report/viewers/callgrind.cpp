// Writes the format of Valgrind's Callgrind, for callgrind_annotate and KCachegrind. Inlined code
// stays with the function that holds it, under its own file and line.

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "report/sources.h"
#include "report/viewers/call_costs.h"
#include "report/viewers/costs.h"
#include "report/viewers/viewers.h"
#include "support/text.h"

namespace temper::report {
namespace {

using profile::CountedFunction;

// A name is spelled out once, as "(7) name", and is "(7)" from then on.
class Names {
 public:
  std::string refer(const std::string& name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
    if (!is_new) return fmt::format("({})", entry->second);
    return fmt::format("({}) {}", entry->second, name.empty() ? "???" : support::printable(name));
  }

 private:
  absl::flat_hash_map<std::string, size_t> numbers_;
};

class Writer {
 public:
  Writer(const cfg::Program& program, const profile::BinaryCounts& counts, const Sources& sources)
      : program_(program),
        counts_(counts),
        functions_(profile::count_functions(program, counts)),
        sources_(sources.map(code_of(program, functions_))) {}

  std::string write() && {
    std::vector<CallGraphNode> graph = call_graph();
    estimate_call_costs(graph);
    uint64_t total = 0;
    for (const CallGraphNode& node : graph) total += node.own_cost;
    const std::string path = support::printable(program_.binary().path());
    out_ = fmt::format(
        "# callgrind format\nversion: 1\ncreator: temper\ncmd: {0}\npositions: instr line\n"
        "events: {1}\nsummary: {2}\n\nob=(1) {0}\n",
        path, counts_.evidence == profile::Evidence::Samples ? "Samples" : "Ir", total);
    for (size_t index = 0; index < functions_.size(); ++index) {
      write_function(functions_[index], graph[index]);
    }
    return std::move(out_);
  }

 private:
  std::vector<CallGraphNode> call_graph() const {
    absl::flat_hash_map<uint64_t, size_t> index_at;
    for (size_t index = 0; index < functions_.size(); ++index) {
      index_at[program_[functions_[index].graph.function].address] = index;
    }
    std::vector<CallGraphNode> graph;
    for (const CountedFunction& function : functions_) {
      CallGraphNode& node = graph.emplace_back();
      for (const auto& cost : costs_of(program_, counts_, function)) node.own_cost += cost.count;
      for (const profile::CallCount& call : function.calls) {
        const auto callee = index_at.find(call.target);
        node.calls.push_back({.count = call.count});
        if (callee != index_at.end()) node.calls.back().callee = callee->second;
      }
    }
    return graph;
  }

  void write_function(const CountedFunction& function, const CallGraphNode& node) {
    const uint64_t address = program_[function.graph.function].address;
    own_file_ = file_ = place_of(sources_, address).file;
    out_ += fmt::format("\nfl={}\nfn={}\n", file_name(own_file_), function_name(address));
    for (const profile::SampleCount& cost : costs_of(program_, counts_, function)) {
      write_cost(cost.address, move_to(cost.address), cost.count);
    }
    for (size_t index = 0; index < function.calls.size(); ++index) {
      write_call(function.calls[index], node.calls[index].inclusive_cost);
    }
  }

  void write_call(const profile::CallCount& call, uint64_t inclusive_cost) {
    if (call.count == 0) return;
    const uint32_t line = move_to(call.site);
    const dwarf::Location callee = place_of(sources_, call.target);
    out_ += fmt::format("cfi={}\ncfn={}\ncalls={} {:#x} {}\n", file_name(callee.file),
                        function_name(call.target), call.count,
                        call.target == profile::kOutside ? 0 : call.target, callee.line);
    write_cost(call.site, line, inclusive_cost);
  }

  // Switches to the file of `address`, and returns its line.
  uint32_t move_to(uint64_t address) {
    const dwarf::Row* row = sources_.row_at(address);
    const dwarf::Location location = row != nullptr ? row->location : dwarf::Location{own_file_};
    if (std::exchange(file_, location.file) != location.file) {
      out_ += fmt::format("{}={}\n", file_ == own_file_ ? "fe" : "fi", file_name(file_));
    }
    return location.line;
  }

  void write_cost(uint64_t address, uint32_t line, uint64_t cost) {
    fmt::format_to(std::back_inserter(out_), "{:#x} {} {}\n", address, line, cost);
  }

  std::string file_name(dwarf::FileId file) { return file_names_.refer(sources_.files[file]); }
  std::string function_name(uint64_t address) {
    const auto [entry, is_new] = demangled_.try_emplace(address);
    if (is_new) entry->second = support::demangle(symbol_at(program_, address));
    return function_names_.refer(entry->second);
  }

  const cfg::Program& program_;
  const profile::BinaryCounts& counts_;
  std::vector<CountedFunction> functions_;
  dwarf::SourceMap sources_;
  absl::flat_hash_map<uint64_t, std::string> demangled_;
  Names file_names_;
  Names function_names_;
  dwarf::FileId own_file_{};
  dwarf::FileId file_{};
  std::string out_;
};

}  // namespace

std::string callgrind_profile(const cfg::Program& program, const profile::BinaryCounts& counts,
                              const Sources& sources) {
  return Writer(program, counts, sources).write();
}

}  // namespace temper::report
