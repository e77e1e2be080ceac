// A compiler's profile names the targets of calls, and so confuses static functions of one name.
// This graph is built from addresses.

#include "source/groups/call_graph.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "cfg/veneers.h"

namespace temper::source::groups {
namespace {

using dwarf::ScopeId;
using profile::CountedFunction;

class GraphBuilder {
 public:
  GraphBuilder(const cfg::Program& program, const ModuleTable& table, dwarf::SourceMap map)
      : program_(program), table_(table), map_(std::move(map)) {
    for (const std::string& path : map_.files) {
      const auto found = table.of_file.find(resolve("", path));
      module_of_file_.add(found == table.of_file.end() ? kNoModule : found->second);
    }
  }

  CallGraph build(std::span<const CountedFunction> functions) {
    std::vector<std::pair<Node, const CountedFunction*>> found;
    for (const CountedFunction& function : functions) {
      if (std::optional<Node> node = describe(function.graph.function)) {
        found.emplace_back(std::move(*node), &function);
      }
    }
    std::ranges::stable_sort(found, {}, [](const auto& entry) { return entry.first.names[0]; });
    for (auto& [node, function] : found) {
      node_at_[program_[function->graph.function].address] = graph_.nodes.add(std::move(node));
    }
    add_stubs();
    for (const NodeId id : graph_.nodes.ids()) {
      add_calls(id, *found[support::index_of(id)].second);
      add_inlined(id, *found[support::index_of(id)].second);
    }
    return std::move(graph_);
  }

 private:
  std::optional<Node> describe(cfg::FunctionId id) const {
    std::optional<ScopeId> scope = map_.scope_at(program_[id].address);
    if (!scope) return std::nullopt;
    while (map_.scopes[*scope].is_inlined()) scope = map_.scopes[*scope].parent;
    const dwarf::Routine& routine = map_.routines[map_.scopes[*scope].routine];

    Node node{.names = {routine.symbol()},
              .module = table_.of_unit[routine.unit],
              .is_external = routine.is_external};
    bool is_defined_once = false;
    for (const elf::Symbol& symbol : program_.symbols(id)) {
      // A suffix such as ".isra.0" is added after the compiler has looked names up.
      const bool is_alias =
          symbol.name != routine.symbol() && symbol.name.find('.') == std::string_view::npos;
      if (is_alias) node.names.push_back(symbol.name);
      is_defined_once |= symbol.binding == STB_GLOBAL;
    }
    if (node.module == kNoModule) node.module = module_of_file_[routine.file];
    node.is_in_header = module_of_file_[routine.file] == kNoModule && !is_defined_once &&
                        !is_source_file(map_.files[routine.file]);
    return node;
  }

  // A source that another includes, or one that a generator's #line directives name.
  static bool is_source_file(std::string_view path) {
    const std::string_view suffix = path.substr(path.rfind('.') + 1);
    return suffix.starts_with('c') || suffix == "C" || suffix == "y" || suffix == "l";
  }

  // A shared library calls its own exported functions through the PLT.
  void add_stubs() {
    absl::flat_hash_map<std::string, NodeId> by_stub_name;
    for (const NodeId id : graph_.nodes.ids()) {
      if (!graph_.nodes[id].is_external) continue;
      for (const std::string_view name : graph_.nodes[id].names) {
        by_stub_name[std::string(name) + "@plt"] = id;
      }
    }
    for (const cfg::FunctionId id : program_.functions().ids()) {
      if (program_[id].kind != cfg::FunctionKind::PltStub) continue;
      const auto callee = by_stub_name.find(program_.name(id));
      if (callee != by_stub_name.end()) node_at_[program_[id].address] = callee->second;
    }
  }

  void add_calls(NodeId caller, const CountedFunction& function) {
    for (const profile::CallCount& call : function.calls) {
      auto callee = node_at_.find(call.target);
      if (callee == node_at_.end()) {
        callee = node_at_.find(cfg::veneer_target(program_, call.target).value_or(call.target));
      }
      if (callee != node_at_.end() && callee->second != caller && call.count != 0) {
        graph_.calls.push_back({caller, callee->second, call.count});
      }
    }
  }

  void add_inlined(NodeId caller, const CountedFunction& function) {
    const ModuleId home = graph_.nodes[caller].module;
    if (home == kNoModule) return;
    absl::flat_hash_set<ScopeId> seen;
    for (const cfg::BlockId id : function.graph.blocks.ids()) {
      if (function.block_counts[id] == 0) continue;
      const cfg::Block& block = function.graph.blocks[id];
      auto span = std::ranges::upper_bound(map_.spans, block.address, {},
                                           [](const dwarf::ScopeSpan& s) { return s.range.end; });
      for (; span != map_.spans.end() && span->range.begin < block.address + block.size; ++span) {
        for (ScopeId at = span->innermost; map_.scopes[at].is_inlined() && seen.insert(at).second;
             at = map_.scopes[at].parent) {
          const dwarf::Routine& routine = map_.routines[map_.scopes[at].routine];
          const ModuleId module = module_of_file_[routine.file];
          if (module == kNoModule || module == home) continue;
          graph_.inlined.push_back({caller, routine.symbol(), module});
        }
      }
    }
  }

  const cfg::Program& program_;
  const ModuleTable& table_;
  const dwarf::SourceMap map_;
  support::IdVector<dwarf::FileId, ModuleId> module_of_file_;
  absl::flat_hash_map<uint64_t, NodeId> node_at_;
  CallGraph graph_;
};

}  // namespace

CallGraph build_call_graph(const cfg::Program& program, const dwarf::DebugInfo& debug,
                           const ModuleTable& table, std::span<const CountedFunction> functions) {
  std::vector<support::AddressRange> code;
  for (const CountedFunction& function : functions) {
    for (const cfg::FunctionId id : function.graph.regions) code.push_back(program[id].range());
  }
  return GraphBuilder(program, table, debug.map(std::move(code))).build(functions);
}

}  // namespace temper::source::groups
