#pragma once

// One function block by block, as the text, the JSON and the page all show it.

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "report/functions/ranking.h"
#include "report/sources.h"

namespace temper::report {

struct InstructionDetail {
  uint64_t address = 0;
  std::string text;
  // Where the code was written, which for inlined code is in the callee. Line 0 is unknown.
  std::string file;
  uint32_t line = 0;
  // The line of the function's own file that it was written or inlined at.
  uint32_t own_line = 0;
};

struct SuccessorDetail {
  cfg::BlockId block{};
  cfg::EdgeKind kind{};
  uint64_t count = 0;
  double ratio = 0;  // of the block's count
};

struct CallDetail {
  uint64_t site = 0;
  std::string callee;  // demangled
  uint64_t count = 0;
};

struct BlockDetail {
  support::AddressRange range;
  uint64_t count = 0;
  // Only where they are known, for a block that ends in a branch that can be mispredicted.
  std::optional<uint64_t> mispredicts;
  std::vector<SuccessorDetail> successors;
  std::vector<CallDetail> calls;
  std::vector<InstructionDetail> instructions;

  double mispredict_ratio() const;
};

struct FunctionDetail {
  FunctionHeat heat;
  cfg::Doubt doubt = cfg::Doubt::None;
  support::IdVector<cfg::BlockId, BlockDetail> blocks;
  // Empty without debug information.
  std::string file;
  // For each line of `file` that has code here, the count of its hottest instruction.
  std::map<uint32_t, uint64_t> line_counts;
};

std::vector<FunctionDetail> detail_functions(const cfg::Program& program,
                                             const profile::BinaryCounts& counts,
                                             const Sources& sources,
                                             std::span<const FunctionHeat> functions);

// "fall-through", "jump", "table", "unwind".
std::string_view describe(cfg::EdgeKind kind);

}  // namespace temper::report
