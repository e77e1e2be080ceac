#include <gtest/gtest.h>

#include <functional>

#include "passes/jump_tables.h"
#include "passes/shuffle.h"
#include "profile/counted_function.h"
#include "rewrite/check.h"

namespace temper::rewrite {
namespace {

// Damages the copy, or returns false if it has nothing of the kind to damage.
using Fault = std::function<bool(Copy&)>;

// Tries the fault on real compiled code: the functions of this test program.
void expect_caught(const Fault& fault) {
  constexpr unsigned kWanted = 3;
  static const cfg::Program program(elf::Binary::open("/proc/self/exe"));
  unsigned tried = 0;
  for (const cfg::FunctionId id : program.functions().ids()) {
    if (program[id].kind != cfg::FunctionKind::Normal) continue;
    profile::CountedFunction counted{cfg::build_graph(program, id)};
    if (counted.graph.doubt != cfg::Doubt::None) continue;
    counted.block_counts.resize(counted.graph.blocks.size());
    counted.edge_counts.resize(counted.graph.edges.size());
    passes::Function function = passes::make_editable(program, counted);
    passes::copy_jump_tables(function);
    passes::shuffle_blocks(function, 1);
    const std::optional<std::vector<Unwinding>> unwinding = read_unwinding(function);
    if (!unwinding) continue;
    Copy copy = assemble(function, *unwinding);
    ASSERT_TRUE(matches(function, *unwinding, copy)) << program.name(id);
    if (!fault(copy)) continue;
    EXPECT_FALSE(matches(function, *unwinding, copy)) << program.name(id);
    if (++tried == kWanted) return;
  }
  ADD_FAILURE() << "too few functions to try the fault on";
}

TEST(RewriteCheck, CatchesAChangedInstruction) {
  expect_caught([](Copy& copy) {
    copy.parts[0].code[0] ^= 2;
    return true;
  });
}

TEST(RewriteCheck, CatchesAJumpToTheWrongPlace) {
  expect_caught([](Copy& copy) {
    for (Fixup& fixup : copy.parts[0].fixups) {
      if (fixup.link == passes::Link::None) return ++fixup.target != 0;
    }
    return false;
  });
}

TEST(RewriteCheck, CatchesALostFixup) {
  expect_caught([](Copy& copy) {
    if (copy.parts[0].fixups.empty()) return false;
    copy.parts[0].fixups.pop_back();
    return true;
  });
}

TEST(RewriteCheck, CatchesAWrongTableEntry) {
  expect_caught(
      [](Copy& copy) { return !copy.tables.empty() && ++copy.tables[0].entries[0].offset != 0; });
}

TEST(RewriteCheck, CatchesLateUnwindRules) {
  expect_caught([](Copy& copy) {
    constexpr uint8_t kAdvanceBySixteen = 0x50;
    std::vector<uint8_t>& instructions = copy.parts[0].frame_instructions;
    if (instructions.empty()) return false;
    instructions.insert(instructions.begin(), kAdvanceBySixteen);
    return true;
  });
}

TEST(RewriteCheck, CatchesALostLandingPad) {
  expect_caught([](Copy& copy) {
    for (CopiedCallSite& site : copy.parts[0].call_sites) {
      if (!site.landing_pad || site.end - site.begin <= isa::x86::kConditionalJumpSize * 2)
        continue;
      site.landing_pad.reset();
      return true;
    }
    return false;
  });
}

}  // namespace
}  // namespace temper::rewrite
