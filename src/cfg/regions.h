#pragma once

#include <optional>
#include <vector>

#include "cfg/graph.h"
#include "unwind/exception_table.h"

namespace temper::cfg {

constexpr uint32_t kNoIndex = UINT32_MAX;

// How control gets to an address, which hints at whether it is still in the same function.
enum class Via : uint8_t { Jump, Branch, Table };

struct Region {
  support::AddressRange code;
  uint32_t first_instruction = 0;
  // The instruction that starts at each byte.
  std::vector<uint32_t> index_at;
  std::vector<unwind::CallSite> call_sites;
};

// The decoded code of a graph that is being built: the function, and the fragments found so far.
class Regions {
 public:
  Regions(const Program& program, Graph& graph) : program_(program), graph_(graph) {}

  // Decodes the function or a fragment into the graph.
  const Region& add(FunctionId id);
  // Keeps the first reason.
  void doubt(Doubt reason) {
    if (graph_.doubt == Doubt::None) graph_.doubt = reason;
  }

  support::AddressRange body() const { return regions_.front().code; }
  const Region* at(uint64_t address) const {
    for (const Region& region : regions_) {
      if (region.code.contains(address)) return &region;
    }
    return nullptr;
  }
  // Of the instruction that starts there, or kNoIndex.
  uint32_t index_at(uint64_t address) const {
    const Region* region = at(address);
    if (region == nullptr || address - region->code.begin >= region->index_at.size()) {
      return kNoIndex;
    }
    return region->index_at[address - region->code.begin];
  }
  // Clang points the table entries of impossible cases at a region's end.
  bool ends_at(uint64_t address) const;

  // The fragment of this function that holds `address`, which is in none of the regions yet.
  std::optional<FunctionId> fragment_at(uint64_t address, Via via) const;
  // Whether `other` jumps into the function's body.
  bool jumps_back(const Function& other) const;

 private:
  const Program& program_;
  Graph& graph_;
  std::vector<Region> regions_;
};

}  // namespace temper::cfg
