#pragma once

// A profile in terms of the source, as compilers want it. Lines count from each function's
// declaration, so that the profile outlives edits elsewhere in the file.

#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace temper::source {

// Inlined calls nest no deeper than this in any profile, so code may recurse over them.
constexpr size_t kDeepestInlining = 1000;

struct Position {
  uint32_t line = 0;  // or the number of a probe
  uint32_t discriminator = 0;

  auto operator<=>(const Position&) const = default;
};

struct Tally {
  uint64_t count = 0;
  // Where the calls here went, by the callee's name.
  std::map<std::string_view, uint64_t> targets;

  bool operator==(const Tally&) const = default;
};

struct CallSite {
  Position position;
  std::string_view callee;

  auto operator<=>(const CallSite&) const = default;
};

// One body of a function: its own, or a copy that was inlined into another.
struct Instance {
  std::string_view file;  // that declares it; empty if unknown
  uint32_t line = 0;      // of the declaration; 0 if unknown
  uint64_t head = 0;      // times entered
  // Its weight, inlined calls included. From a binary, that is bytes of code executed.
  uint64_t total = 0;
  uint64_t checksum = 0;  // of the control flow that probe numbers refer to
  std::map<Position, Tally> positions;
  std::map<CallSite, Instance> inlined;

  bool operator==(const Instance&) const = default;
};

struct Function {
  std::string_view name;
  Instance body;
  uint64_t first_run = 0;  // only the order matters; 0 if unknown
  // The rest is known only in a profile made from a binary.
  uint64_t address = 0;
  std::string_view module;  // the source file whose compilation made the code
  std::vector<std::string_view> aliases;
  bool is_part = false;  // the tail that GCC split off the function of this name
};

struct Profile {
  bool uses_probes = false;        // positions are LLVM's pseudo-probes, and not lines
  bool is_flow_sensitive = false;  // discriminators include the bits that LLVM's back end adds
  // Sorted by name, then address. Static functions may share a name.
  std::vector<Function> functions;
  // Sorted: every function of the profiled binary, so that a compiler can tell cold code from new
  // code.
  std::vector<std::string_view> symbols;
  // Keeps alive the text that the names above refer to.
  std::vector<std::shared_ptr<const void>> owners;

  std::string_view keep(std::string text);
  void sort();
};

// Adds counts without wrapping.
constexpr uint64_t saturating_add(uint64_t a, uint64_t b) { return a + b < a ? UINT64_MAX : a + b; }

void add(Instance& sum, Instance more);
// Adds another's counts and aliases, and keeps the earlier first run.
void absorb(Function& sum, Function more);
// Raises each count to the other's, where that is larger.
void raise(Instance& largest, Instance other);
// A count that is not 0 stays so.
void scale(Instance& instance, double factor);

// Calls visit(name, instance) for `root` and then for everything inlined into it.
template <class MaybeConstInstance, class Visit>
void for_each_instance(std::string_view name, MaybeConstInstance& root, const Visit& visit) {
  visit(name, root);
  for (auto& [site, callee] : root.inlined) for_each_instance(site.callee, callee, visit);
}

}  // namespace temper::source
