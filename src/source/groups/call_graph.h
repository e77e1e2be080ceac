#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "profile/counted_function.h"
#include "source/groups/modules.h"

namespace temper::source::groups {

enum class NodeId : uint32_t {};

// A function that ran.
struct Node {
  std::vector<std::string_view> names;  // as the compiler knows it, then its aliases
  ModuleId module = kNoModule;
  // Defined in a header, so that whoever calls it directly has its body already.
  bool is_in_header = false;
  bool is_external = true;
};

// Calls from anywhere in the caller, inlined code included.
struct Call {
  NodeId caller{};
  NodeId callee{};
  uint64_t count = 0;
};

// A function of another module that the profiled build inlined, and that ran there.
struct InlinedCall {
  NodeId caller{};
  std::string_view callee;
  ModuleId module{};
};

struct CallGraph {
  support::IdVector<NodeId, Node> nodes;  // sorted by name
  std::vector<Call> calls;
  std::vector<InlinedCall> inlined;
};

// Names last as long as the Program and the DebugInfo.
CallGraph build_call_graph(const cfg::Program& program, const dwarf::DebugInfo& debug,
                           const ModuleTable& table,
                           std::span<const profile::CountedFunction> functions);

}  // namespace temper::source::groups
